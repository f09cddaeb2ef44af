"""Config keys on the command line."""

import argparse
import os
from collections.abc import Sequence
from typing import Any

import yaml

from videosegmenter.errors import UserError

HELP = "Any config key can follow as --KEY VALUE, for instance --data.root DIR --trainer.max_steps 100."
TEXT_KEYS = ("root", "baseline", "run", "init", "experiment", "train_split", "val_split", "project", "entity")


def parse_value(key: str, text: str) -> Any:
    """Read a value as YAML. Paths and names stay as typed, and `None` is how W&B spells null."""
    if text in ("None", "null"):
        return None
    if key.rpartition(".")[2] in TEXT_KEYS:
        return text
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise UserError(
            f"--{key}: {text!r} is not a number, a word or a [list]. Check its brackets and quotes."
        ) from error


def parse(parser: argparse.ArgumentParser, args: Sequence[str]) -> tuple[argparse.Namespace, dict[str, Any]]:
    """Parse a command's own options, and take every other `--key value` or `--key=value` as a config key."""
    overrides: dict[str, Any] = {}
    rest, queue = [], list(args)
    while queue:
        word = queue.pop(0)
        option, equals, text = word.partition("=")
        if not word.startswith("--") or option in parser._option_string_actions:
            rest.append(word)
            continue
        if not equals:
            if not queue or queue[0].startswith("--"):
                raise UserError(f"{option} is not an option of this command, and as a config key it needs a value.")
            text = queue.pop(0)
        overrides.pop(option[2:], None)  # the last one counts, in its place
        overrides[option[2:]] = parse_value(option[2:], text)
    if "VSEG_DATA" in os.environ:
        overrides.setdefault("data.root", os.environ["VSEG_DATA"])
    return parser.parse_args(rest), overrides
