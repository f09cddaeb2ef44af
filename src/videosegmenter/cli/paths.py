"""Paths on the command line."""

from pathlib import Path


def user_path(text: str) -> Path:
    """Expand `~`, which shells leave as it is in `--out=~/file`."""
    return Path(text).expanduser()
