"""Reading a whole split as training and scoring would, to count what is there and find every fault at once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from videosegmenter.data.index import Frame, Index, Video, check_size
from videosegmenter.data.labels import VOID, InstanceMask
from videosegmenter.errors import UserError
from videosegmenter.progress import progress


@dataclass
class Findings:
    """What a split, or one of its videos, holds."""

    videos: int = 0
    frames: int = 0
    labelled: int = 0
    without_history: list[str] = field(default_factory=list)  # labelled frames with too few frames before them
    pixels: np.ndarray = field(default_factory=lambda: np.zeros(VOID + 1, np.int64))  # by class id
    problems: list[str] = field(default_factory=list)

    def add(self, other: "Findings") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)


def _check_frame(frame: Frame, found: Findings) -> tuple[int, ...] | None:
    """Read the image and the label, each whatever becomes of the other. Return the image's size."""
    image = None
    try:
        image = frame.image.rgb()
    except UserError as error:
        found.problems.append(str(error))
    try:
        if frame.label:
            mask = frame.label.read()
            found.pixels += np.bincount(mask.ravel(), minlength=VOID + 1)
            if image is not None:
                check_size(frame.label, mask, frame.image, image)
            if isinstance(frame.label, InstanceMask):
                frame.label.read_instances(mask)
    except UserError as error:
        found.problems.append(str(error))
    return None if image is None else image.shape[:2]


def _check_video(video: Video, needed: Sequence[bool], before: int, after: int) -> Findings:
    found, start = Findings(videos=1, frames=len(video.frames)), 0
    for run in video.runs():
        sizes = {}
        for i, frame in enumerate(run):
            if frame.label:
                found.labelled += 1
                found.without_history += [f"{video.name}/{frame.name}"] * (i < before)
            if any(needed[start + max(i - after, 0) : start + min(i + before + 1, len(run))]):
                sizes[i] = _check_frame(frame, found)
        known = [size for size in sizes.values() if size]
        usual = max(dict.fromkeys(known), key=known.count, default=(0, 0))
        found.problems += [
            f"{run[i].image} is {size[1]}x{size[0]}, but the frames around it are {usual[1]}x{usual[0]}. "
            "Give a video's frames one size."
            for i, size in sizes.items()
            if size and size != usual
        ]
        start += len(run)
    return found


def check_split(index: Index, before: int, after: int, title: str = "Checking") -> Findings:
    """Read each frame that needs a mask, with so many frames before it and after it."""
    total, wanted = Findings(), index.wanted()

    def check(video: Video) -> Findings:
        return _check_video(video, [wanted(frame) for frame in video.frames], before, after)

    with ThreadPoolExecutor(4) as pool, progress(title, len(index.videos)) as advance:
        for found in pool.map(check, index.videos):
            total.add(found)
            advance()
    total.problems = list(dict.fromkeys(total.problems))  # a broken video file fails at each of its frames
    return total
