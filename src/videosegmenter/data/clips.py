"""Training samples. Sample number n is a function of the seed and n alone, so any run can resume exactly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from videosegmenter.data.config import DataConfig
from videosegmenter.data.index import Frame, Index, Video, require
from videosegmenter.data.labels import VOID
from videosegmenter.data.transforms import Augmentation, camera_move
from videosegmenter.errors import UserError
from videosegmenter.flow import optical_flow


class Sample(NamedTuple):
    """One augmented clip."""

    frames: np.ndarray  # (T, H, W, 3) uint8
    masks: dict[int, np.ndarray]  # time: (H, W) uint8
    flow: np.ndarray | None  # (T, H, W, 2), from each frame to the one before; zero if that was not read


def find_clips(index: Index, config: DataConfig) -> list[Sequence[Frame]]:
    """List the frames of each clip around a labelled frame. Unless the history is real, that is the frame alone."""
    if not index.labelled():
        raise UserError(f"The split '{config.train_split}' has no labels. Set data.train_split to one that has.")
    before, after = (config.before, config.after) if config.history == "real" else (0, 0)
    clips = []
    for run in (run for video in index.videos for run in video.runs()):
        anchors = [i for i in range(before, len(run) - after) if run[i].label]
        clips += [run[i - before : i + after + 1] for i in anchors[:: config.clip_every]]
    if not clips:
        raise UserError(
            f"No labelled frame of '{config.train_split}' lies in a run of {config.clip_length} consecutive frames. "
            f"{index.history_remedy}, or train on stills with --data.history synthetic."
        )
    for clip in clips:
        require(clip)
    return clips


def history_length(clips: Sequence[Sequence[Frame]], config: DataConfig) -> int:
    """Count the frames that precede the last labelled one of a clip."""
    if config.history != "real":
        return config.before
    return max(t for clip in clips for t, frame in enumerate(clip) if frame.label)


def typical_short_side(index: Index) -> int:
    """Return the median short side of a few frames from across the split."""
    frames = index.labelled()
    return int(np.median([min(frame.image.rgb().shape[:2]) for frame in frames[:: -(-len(frames) // 9)]]))


@lru_cache(maxsize=4)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, 0, epoch]).permutation(count)


def _flows(frames: np.ndarray) -> np.ndarray:
    return np.stack([np.zeros((*frames.shape[1:3], 2), np.float32), *map(optical_flow, frames[1:], frames)])


@dataclass
class ClipSamples:
    """An endless sequence of samples, epoch after shuffled epoch. The first `unlabelled` have void masks."""

    clips: Sequence[Sequence[Frame]]
    config: DataConfig
    augmentation: Augmentation
    seed: int
    with_flow: bool = False
    unlabelled: int = 0
    videos: Sequence[Video] = ()  # for samplers that look beyond a clip

    def place(self, number: int, count: int) -> int:
        """Say which of `count` items a sample is made from."""
        epoch, place = divmod(number, count)
        return int(_order(self.seed, epoch, count)[place])

    def random(self, number: int) -> np.random.Generator:
        """Return the random numbers of a sample."""
        return np.random.default_rng([self.seed, 1, number])

    def read(
        self, clip: Sequence[Frame], number: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """Return augmented frames (T, H, W, 3), and the masks by time."""
        clip = [replace(frame, label=None) for frame in clip] if number < self.unlabelled else clip
        images, masks = zip(*(frame.read() for frame in clip), strict=True)
        for frame, image in zip(clip, images, strict=True):
            if image.shape != images[0].shape:
                raise UserError(f"{frame.image} differs in size from {clip[0].image}. Give a video's frames one size.")
        known = {t: mask for t, mask in enumerate(masks) if mask is not None}
        known = known or {len(clip) - 1: np.full(images[0].shape[:2], VOID, np.uint8)}
        frames, labels = self.augmentation(np.stack(images), np.stack(list(known.values())), rng)
        return frames, dict(zip(known, labels, strict=True))

    def __getitem__(self, number: int) -> Sample:
        rng = self.random(number)
        frames, masks = self.read(self.clips[self.place(number, len(self.clips))], number, rng)
        if self.config.history == "synthetic":
            frames = camera_move(frames[0], self.config.before, self.config.after, rng)
            masks = {self.config.before: masks[0]}
        return Sample(frames, masks, _flows(frames) if self.with_flow else None)
