"""CamVid with 11 classes, in SegNet's layout."""

import re
from collections import defaultdict
from pathlib import Path

from videosegmenter.data.index import Classes, Frame, Index, Video
from videosegmenter.data.labels import VOID, IdMask, id_table
from videosegmenter.data.sources import Missing, images_in
from videosegmenter.errors import UserError

COLOURS = {
    "sky": (128, 128, 128),
    "building": (128, 0, 0),
    "pole": (192, 192, 128),
    "road": (128, 64, 128),
    "pavement": (60, 40, 222),
    "tree": (128, 128, 0),
    "sign": (192, 128, 128),
    "fence": (64, 64, 128),
    "car": (64, 0, 128),
    "pedestrian": (64, 64, 0),
    "bicyclist": (0, 128, 192),
}
CLASSES = Classes(tuple(COLOURS), tuple(COLOURS.values()))
TABLE = id_table({i: i for i in range(11)} | {11: VOID})
STEP = 2  # val's 15 Hz; the other splits are one frame a second, so their frames are stills


def index(root: Path, split: str) -> Index:
    """Pair `{split}/` with `{split}annot/` by stem, and group the frames by recording."""
    images, labels = images_in(root / split), images_in(root / f"{split}annot")
    if not images or not labels:
        folder = root / (f"{split}annot" if images else split)
        raise UserError(f"{folder} has no images. data.root must hold CamVid's {split}/ and {split}annot/.")
    recordings = defaultdict(list)
    for stem in images.keys() | labels.keys():
        if stem not in labels:
            raise Missing(str(root / f"{split}annot" / f"{stem}.png")).error()
        if not (match := re.fullmatch(r"(.+)_f?(\d+)", stem)):
            raise UserError(
                f"{labels[stem]} is not named like 0016E5_07959 (recording and frame). Rename or remove it."
            )
        image = images.get(stem) or Missing(str(root / split / f"{stem}.png"))
        recordings[match[1]].append(Frame(int(match[2]), stem, image, IdMask(labels[stem], TABLE)))
    videos = [Video(name, sorted(frames, key=lambda f: f.number), STEP) for name, frames in sorted(recordings.items())]
    return Index(CLASSES, videos)


COMPONENT = index
