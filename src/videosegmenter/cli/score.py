"""`vseg score`."""

import argparse
import ctypes
import platform
from pathlib import Path

from videosegmenter.cli.main import command_parser
from videosegmenter.errors import suggest

OPTIONAL_METRICS = ("iiou", "mvc", "tc", "t")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _metrics(text: str) -> list[str]:
    for name in _names(text):
        if name not in OPTIONAL_METRICS:
            raise argparse.ArgumentTypeError(f"'{name}' cannot be skipped. {suggest(name, OPTIONAL_METRICS)}")
    return _names(text)


def add_scoring_options(parser: argparse.ArgumentParser) -> None:
    """Add the choices that `score` and `evaluate` share."""
    parser.add_argument("--sequences", type=_names, metavar="A,B", help="only these videos of the split")
    parser.add_argument(
        "--skip", type=_metrics, default=[], metavar="A,B", help=f"leave out any of: {', '.join(OPTIONAL_METRICS)}"
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")


def _keep_freed_memory() -> None:
    """Keep glibc from returning each mask's pages to the kernel: faulting them in again is a fifth of the work."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(-1, 2**28)  # M_TRIM_THRESHOLD
        ctypes.CDLL(None).mallopt(-3, 2**25)  # M_MMAP_THRESHOLD


def main(args: list[str]) -> None:
    """Score saved masks and print."""
    parser = command_parser("score")
    parser.add_argument("--dataset", "--data.dataset", required=True, metavar="NAME")
    parser.add_argument("--data.root", dest="root", required=True, metavar="DIR", help="images are needed only for TC")
    parser.add_argument(
        "--predictions", type=Path, required=True, metavar="DIR", help="masks in the benchmark's format"
    )
    parser.add_argument("--split", default="val")
    parser.add_argument("--workers", type=int, metavar="N", help="processes; by default one to a core")
    add_scoring_options(parser)
    options = parser.parse_args(args)

    from videosegmenter.cli.printing import print_json, print_scores
    from videosegmenter.data.index import load_index
    from videosegmenter.inference.score import score

    _keep_freed_memory()
    index = load_index(options.dataset, options.root, options.split, videos=options.sequences)
    metrics = score(index, options.predictions.expanduser(), options.skip, options.workers).metrics
    print_json(metrics) if options.json else print_scores({str(options.predictions): metrics})
