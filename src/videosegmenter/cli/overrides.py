"""Config keys on the command line."""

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


def split_overrides(args: Sequence[str], own: Sequence[str]) -> tuple[list[str], dict[str, Any]]:
    """Take `--key value` and `--key=value` out of the arguments, except the command's `own` options."""
    rest, overrides, queue = [], {}, list(args)
    while queue:
        word = queue.pop(0)
        option, equals, text = word.partition("=")
        if not word.startswith("--") or option in own:
            rest.append(word)
            continue
        if not equals:
            if not queue or queue[0].startswith("--"):
                raise UserError(f"{option} is not an option of this command, and as a config key it needs a value.")
            text = queue.pop(0)
        overrides.pop(option[2:], None)  # the last one counts, in its place
        overrides[option[2:]] = parse_value(option[2:], text)
    return rest, overrides
