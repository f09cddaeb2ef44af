"""A dataset is an index: videos, their frames, and which frames have labels."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from videosegmenter.data.labels import Label
from videosegmenter.data.sources import Missing, Source
from videosegmenter.errors import UserError
from videosegmenter.registry import DATASETS

Colour = tuple[int, int, int]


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


@dataclass(frozen=True, slots=True)
class Frame:
    """One frame. Its `name` is the stem under which the benchmark knows it."""

    number: int
    name: str
    image: Source
    label: Label | None = None

    def read(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Return the RGB image and, if it has one, its mask."""
        image = self.image.rgb()
        mask = self.label.read() if self.label else None
        if mask is not None and mask.shape != image.shape[:2]:
            raise UserError(
                f"{self.label} is {mask.shape[1]}x{mask.shape[0]}, but its image {self.image} is "
                f"{image.shape[1]}x{image.shape[0]}. Give both the same size."
            )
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

    def labelled(self) -> list[Frame]:
        """List the frames that have labels."""
        return [frame for video in self.videos for frame in video.frames if frame.label]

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


def load_index(dataset: str, root: str | Path | None, split: str) -> Index:
    """Index one split. A dataset is a function `(root, split) -> Index` in the registry."""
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
    return index
