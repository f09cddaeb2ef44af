"""`vseg evaluate`."""

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from videosegmenter.cli.main import command_parser
from videosegmenter.cli.predict import STREAM_OPTIONS, add_stream_options
from videosegmenter.cli.score import add_scoring_options
from videosegmenter.errors import UserError

if TYPE_CHECKING:
    import torch


def _check_unused(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise UserError(f"{folder} already holds files, and nothing is overwritten. Name a new folder with --out.")


def _scores(options: argparse.Namespace, devices: "list[torch.device]") -> dict[str, Any]:
    """Score on one rank, or write the submission for a split without labels."""
    from videosegmenter.data.index import load_index
    from videosegmenter.files import read_yaml
    from videosegmenter.inference import ranks
    from videosegmenter.inference.evaluate import evaluate
    from videosegmenter.inference.model import Model
    from videosegmenter.training.store import Run

    model, config = Model.load(options.run, ranks.local_device(devices)), Run.of(options.run).config_file
    trained_on = (read_yaml(config).get("data") or {}) if config.exists() else {}
    dataset = options.dataset or model.spec.dataset
    if dataset is None:
        raise UserError(f"{options.run} does not name its dataset. Pass --dataset.")
    split = options.split or trained_on.get("val_split", "val")
    index = load_index(dataset, options.root or trained_on.get("root"), split, videos=options.sequences)
    has_labels = bool(index.labelled())
    out = options.out.expanduser() if options.out else None if has_labels else config.parent / f"submission-{split}"
    if out:
        ranks.on_first_rank(partial(_check_unused, out))
    streaming = {name: getattr(options, name) for name in STREAM_OPTIONS}
    scores = evaluate(model, index, skip=options.skip, out=out, **streaming)
    if has_labels:
        return scores.metrics
    wanted = index.wanted()
    return {"submission": str(out), "frames": sum(wanted(frame) for video in index.videos for frame in video.frames)}


def main(args: list[str]) -> None:
    """Score a run and print."""
    parser = command_parser("evaluate")
    parser.add_argument("run", metavar="RUN", help="a run folder or a checkpoint file")
    parser.add_argument("--data.root", dest="root", metavar="DIR", help="by default where the run was trained")
    parser.add_argument("--dataset", "--data.dataset", metavar="NAME", help="by default the run's")
    parser.add_argument("--split", help="by default the run's validation split")
    add_stream_options(parser)
    parser.add_argument(
        "--trainer.devices", dest="devices", type=int, default=-1, metavar="N", help="by default all GPUs"
    )
    parser.add_argument(
        "--trainer.accelerator", dest="accelerator", choices=["auto", "cpu", "gpu", "cuda"], default="auto"
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="save the masks in the benchmark's format; without labels, by default in RUN",
    )
    add_scoring_options(parser)
    options = parser.parse_args(args)

    from videosegmenter.cli.printing import print_json, print_scores
    from videosegmenter.inference import ranks
    from videosegmenter.inference.devices import choose_devices

    ranks.join_torchrun()
    devices = choose_devices(options.accelerator, options.devices)
    metrics = ranks.launch(partial(_scores, options, devices), len(devices))
    if ranks.rank():
        return
    if options.json:
        print_json(metrics)
    elif "submission" in metrics:
        print(f"This split has no labels. Wrote {metrics['frames']} masks to {metrics['submission']}")
    else:
        print_scores({options.run: metrics})
