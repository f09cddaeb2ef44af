"""A dataset: the toy videos, played backwards."""

from pathlib import Path

from videosegmenter.data.index import Frame, Index, Video
from videosegmenter.data.labels import IdMask, id_table
from videosegmenter.data.sources import images_in
from videosegmenter.data.toy import CLASSES

TABLE = id_table({value: value for value in range(len(CLASSES.names))})  # any other value in a mask is an error


def index(root: Path, split: str) -> Index:
    """List the frames. No pixel is read here."""
    images, masks = (images_in(root / "processed" / split / kind) for kind in ("rgb", "masks"))
    videos: dict[str, list[Frame]] = {}
    for stem in sorted(images, reverse=True):
        frames = videos.setdefault(stem.partition("_")[0], [])
        frames.append(Frame(len(frames), stem, images[stem], IdMask(masks[stem], TABLE)))
    return Index(CLASSES, [Video(name, frames) for name, frames in videos.items()])
