"""A dataset is an index: videos, their frames, and which frames have labels."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from videosegmenter.data.colours import Colour
from videosegmenter.data.labels import Label
from videosegmenter.data.rules import Rules
from videosegmenter.data.sources import Missing, Source
from videosegmenter.errors import UserError, suggest
from videosegmenter.registry import DATASETS


@dataclass(frozen=True)
class Classes:
    """Class names and RGB colours, by id."""

    names: tuple[str, ...]
    palette: tuple[Colour, ...]


def spread_palette(count: int) -> tuple[Colour, ...]:
    """Make distinct colours, black first, by dealing the bits of each id to the top bits of R, G and B."""

    def channel(value: int) -> int:
        return sum((value >> 3 * bit & 1) << 7 - bit for bit in range(3))

    return tuple((channel(i), channel(i >> 1), channel(i >> 2)) for i in range(count))


def check_size(source: object, pixels: np.ndarray, other_source: object, other: np.ndarray) -> None:
    """Refuse two pictures of one frame that differ in size."""
    if pixels.shape[:2] != other.shape[:2]:
        raise UserError(
            f"{source} is {pixels.shape[1]}x{pixels.shape[0]}, but {other_source} is "
            f"{other.shape[1]}x{other.shape[0]}. Give both the same size."
        )


@dataclass(frozen=True, slots=True)
class Frame:
    """One frame. Its `name` is the stem under which the benchmark knows it."""

    number: int
    name: str
    image: Source
    label: Label | None = None
    submitted: bool = False  # in a split without labels, one of the few frames that the benchmark scores

    def read(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Return the RGB image and, if it has one, its mask."""
        image = self.image.rgb()
        mask = self.label.read() if self.label else None
        if mask is not None:
            check_size(self.label, mask, self.image, image)
        return image, mask


@dataclass(frozen=True, slots=True)
class Video:
    """Frames in order. Two are consecutive if their numbers differ by `step`."""

    name: str
    frames: Sequence[Frame]
    step: int = 1

    def runs(self) -> Iterator[Sequence[Frame]]:
        """Cut the video wherever a frame does not follow the one before it."""
        start = 0
        for end in range(1, len(self.frames) + 1):
            if end == len(self.frames) or self.frames[end].number - self.frames[end - 1].number != self.step:
                yield self.frames[start:end]
                start = end


@dataclass(frozen=True)
class Index:
    """One split of a dataset."""

    classes: Classes
    videos: Sequence[Video]
    history_remedy: str = "Add the frames before each labelled one"  # how to get real clips where there are none
    rules: Rules = field(default_factory=Rules)

    def labelled(self) -> list[Frame]:
        """List the frames that have labels."""
        return [frame for video in self.videos for frame in video.frames if frame.label]

    def wanted(self) -> Callable[[Frame], bool]:
        """Return the test of which frames need a mask: the labelled ones, or else the submitted ones, or else all."""
        frames = [frame for video in self.videos for frame in video.frames]
        if any(frame.label for frame in frames):
            return lambda frame: frame.label is not None
        everything = not any(frame.submitted for frame in frames)
        return lambda frame: everything or frame.submitted

    def only(self, names: Collection[str]) -> Self:
        """Keep the named videos."""
        known = [video.name for video in self.videos]
        if strangers := [name for name in names if name not in known]:
            raise UserError(f"The split has no video '{strangers[0]}'. {suggest(strangers[0], known)}")
        return replace(self, videos=[video for video in self.videos if video.name in names])

    def digest(self, before: int | None = 0, after: int = 0) -> str:
        """Fingerprint the labelled frames and so many neighbours (all frames, if `before` is None)."""
        digest = hashlib.sha256(repr(self.classes.names).encode())
        for video in self.videos:
            used: set[int] = set(range(len(video.frames))) if before is None else set()
            for i, frame in enumerate(video.frames):
                if frame.label:
                    used.update(range(max(i - (before or 0), 0), min(i + after + 1, len(video.frames))))
            for frame in (video.frames[i] for i in sorted(used)):
                digest.update(f"{video.name}/{frame.number}".encode(errors="replace") + frame.image.stamp())
                digest.update(frame.label.stamp() if frame.label else b"")
        return digest.hexdigest()[:16]


def require(frames: Sequence[Frame]) -> None:
    """Stop now if one of these frames is known to be missing."""
    for frame in frames:
        if isinstance(frame.image, Missing):
            raise frame.image.error()


def load_index(
    dataset: str, root: str | Path | None, split: str, complete: bool = True, videos: Collection[str] | None = None
) -> Index:
    """Index one split. A dataset is a function `(root, split) -> Index` in the registry.

    `videos` keeps only those named. A `Missing` label is an error here, unless `complete` is false.
    """
    index_split = DATASETS.get(dataset)
    if root is None:
        raise UserError(f"data.root is not set. Pass --data.root with the folder that holds the {dataset} data.")
    root = Path(root).expanduser()
    if not root.is_dir():
        raise UserError(
            f"data.root: {root} is not a folder. Pass --data.root with the folder that holds the {dataset} data."
        )
    index: Index = index_split(root, split)
    if not any(video.frames for video in index.videos):
        raise UserError(
            f"{root} has no {dataset} frames in the split '{split}'. Check the folder and the split's name."
        )
    index = index.only(videos) if videos else index
    if complete and (absent := next((f.label for f in index.labelled() if isinstance(f.label, Missing)), None)):
        raise absent.error()
    return index
