"""`vseg data`."""

import argparse
from pathlib import Path

from videosegmenter.cli.main import command_parser


def _toy(options: argparse.Namespace) -> None:
    from videosegmenter.data.toy import write_toy

    write_toy(options.folder.expanduser(), options.seed)
    print(f"Wrote the toy data to {options.folder}")


def main(args: list[str]) -> int | None:
    """Run one action."""
    parser = command_parser("data")
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    toy = actions.add_parser("toy", help="write videos of moving objects, in SynPick's layout")
    toy.add_argument("folder", type=Path, metavar="DIR")
    toy.add_argument("--seed", type=int, default=0)
    toy.set_defaults(action=_toy)
    options = parser.parse_args(args)
    return options.action(options)
