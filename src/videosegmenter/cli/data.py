"""`vseg data`."""

import argparse
from pathlib import Path

from videosegmenter.cli import overrides
from videosegmenter.cli.main import command_parser


def _toy(options: argparse.Namespace) -> None:
    from videosegmenter.data.toy import write_toy

    write_toy(options.folder.expanduser(), options.seed)
    print(f"Wrote the toy data to {options.folder}")


def _frames(options: argparse.Namespace) -> None:
    from videosegmenter.data.extract import extract_frames

    count = extract_frames(options.video.expanduser(), options.folder.expanduser(), options.every)
    print(f"Wrote {count} frames to {options.folder}")


def main(args: list[str]) -> None:
    """Run one action."""
    parser = command_parser("data")
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    toy = actions.add_parser("toy", help="write videos of moving objects, in SynPick's layout")
    toy.add_argument("folder", type=Path, metavar="DIR")
    toy.add_argument("--seed", type=int, default=0)
    toy.set_defaults(action=_toy)

    check = actions.add_parser(
        "check", help="count, find every bad file, and draw training clips", epilog=overrides.HELP
    )
    check.add_argument("--dataset", metavar="NAME", help="the layout of --data.root DIR")
    check.add_argument("--config", metavar="EXPERIMENT", help="whose clips to draw; by default NAME/videosegmenter")
    check.add_argument("--split", action="append", help="by default train and val; may be repeated")
    check.add_argument("--sheet", type=Path, default=Path("contact-sheet.png"), metavar="FILE.png")
    check.add_argument("--json", action="store_true", help="print the findings as JSON")

    frames = actions.add_parser("frames", help="save frames of a video for labelling")
    frames.add_argument("video", type=Path, metavar="VIDEO")
    frames.add_argument("folder", type=Path, metavar="DIR")
    frames.add_argument("--every", type=int, default=30, metavar="N", help="by default 30")
    frames.set_defaults(action=_frames)

    if args[:1] == ["check"]:  # it alone takes config keys
        from videosegmenter.cli.check import check_data

        check_data(*overrides.parse(check, args[1:]))
    else:
        options = parser.parse_args(args)
        options.action(options)
