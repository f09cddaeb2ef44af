"""The toy data of `vseg data toy`: SynPick's flat layout, with classes of its own."""

from pathlib import Path

from videosegmenter.data.datasets.synpick import flat_index
from videosegmenter.data.index import Index
from videosegmenter.data.toy import CLASSES
from videosegmenter.errors import UserError


def index(root: Path, split: str) -> Index:
    """Index `processed/{split}`."""
    folder = root / "processed" / split
    if not folder.is_dir():
        raise UserError(f"{folder} does not exist. Write the toy data with: vseg data toy {root}")
    return flat_index(folder, CLASSES)


COMPONENT = index
