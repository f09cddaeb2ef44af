"""The `vseg` command. It imports a subcommand only when that is called, so that help is instant."""

import argparse
import errno
import importlib
import keyword
import sys
from collections.abc import Sequence

from videosegmenter.errors import UserError

COMMANDS = {
    "fit": "train one experiment and score it",
    "evaluate": "score a run on a split",
    "predict": "segment a video, a folder of frames or an image",
    "score": "score any method's saved masks",
    "ablate": "run a grid of experiments",
    "report": "compare runs on one HTML page",
    "fetch": "download the encoder weights of a sweep or an experiment",
    "data": "check a dataset, or write the toy data",
    "import": "convert an official Segmenter checkpoint",
    "benchmark": "time this package against plain code and a peer",
    "export": "write a run as one ONNX file",
}


def command_parser(name: str, **settings: str) -> argparse.ArgumentParser:
    """Start the parser of a subcommand."""
    description = COMMANDS[name][0].upper() + COMMANDS[name][1:] + "."
    return argparse.ArgumentParser(f"vseg {name}", description=description, allow_abbrev=False, **settings)  # type: ignore[arg-type]


def _top_parser() -> argparse.ArgumentParser:
    from importlib.metadata import version

    parser = argparse.ArgumentParser(
        "vseg",
        description="Video semantic segmentation. `vseg COMMAND --help` describes a command.",
        epilog="commands:\n" + "\n".join(f"  {name:10}{text}" for name, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=version("videosegmenter"))
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND")
    return parser


def main(args: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status. Each module in this package has `main(args) -> int | None`."""
    args = list(sys.argv[1:] if args is None else args)
    name = args[0] if args and args[0] in COMMANDS else _top_parser().parse_args(args[:1] or ["--help"]).command
    try:
        module = importlib.import_module(f"videosegmenter.cli.{name}{'_' * keyword.iskeyword(name)}")
        return module.main(args[1:]) or 0
    except UserError as error:
        print(f"vseg {name}: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader has gone, as `head` does
        return 141
    except OSError as error:
        if error.errno is None:
            raise
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "Free some space, and repeat the command." if full else "Check the path."
        print(f"vseg {name}: {error.filename or 'a file'}: {error.strerror}. {remedy}", file=sys.stderr)
        return 1 if full else 2
    except KeyboardInterrupt:
        print(f"vseg {name}: interrupted", file=sys.stderr)
        return 130
