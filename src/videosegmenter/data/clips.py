"""Training samples. Sample number n is a function of the seed and n alone, so any run can resume exactly."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from videosegmenter.data.config import DataConfig
from videosegmenter.data.index import Frame, Index, require
from videosegmenter.data.transforms import Augmentation, camera_move
from videosegmenter.errors import UserError
from videosegmenter.flow import optical_flow


class Sample(NamedTuple):
    """One augmented clip."""

    frames: np.ndarray  # (T, H, W, 3) uint8
    masks: dict[int, np.ndarray]  # time: (H, W) uint8
    flow: np.ndarray | None  # (T, H, W, 2), from each frame to the one before; zero for the first


def find_clips(index: Index, config: DataConfig) -> list[Sequence[Frame]]:
    """List the frames of each clip around a labelled frame. With synthetic history that is the frame alone."""
    if not index.labelled():
        raise UserError(f"The split '{config.train_split}' has no labels. Set data.train_split to one that has.")
    before, after = (0, 0) if config.history == "synthetic" else (config.before, config.after)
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
    if config.history == "synthetic":
        return config.before
    return max(t for clip in clips for t, frame in enumerate(clip) if frame.label)


def typical_short_side(index: Index) -> int:
    """Return the median short side of a few frames from across the split."""
    frames = index.labelled()
    return int(np.median([min(frame.image.rgb().shape[:2]) for frame in frames[:: -(-len(frames) // 9)]]))


@lru_cache(maxsize=4)
def _order(seed: int, epoch: int, count: int) -> np.ndarray:
    return np.random.default_rng([seed, 0, epoch]).permutation(count)


@dataclass
class ClipSamples:
    """An endless sequence of samples, epoch after shuffled epoch."""

    clips: Sequence[Sequence[Frame]]
    config: DataConfig
    augmentation: Augmentation
    seed: int
    with_flow: bool = False

    def __getitem__(self, number: int) -> Sample:
        epoch, place = divmod(number, len(self.clips))
        clip = self.clips[_order(self.seed, epoch, len(self.clips))[place]]
        rng = np.random.default_rng([self.seed, 1, number])
        images, masks = zip(*(frame.read() for frame in clip), strict=True)
        for frame, image in zip(clip, images, strict=True):
            if image.shape != images[0].shape:
                raise UserError(f"{frame.image} differs in size from {clip[0].image}. Give a video's frames one size.")
        times = [t for t, mask in enumerate(masks) if mask is not None]
        frames, labels = self.augmentation(np.stack(images), np.stack([masks[t] for t in times]), rng)
        if self.config.history == "synthetic":
            frames, times = camera_move(frames[0], self.config.before, self.config.after, rng), [self.config.before]
        flow = None
        if self.with_flow:
            flow = np.zeros((*frames.shape[:3], 2), np.float32)
            for t in range(1, len(frames)):
                flow[t] = optical_flow(frames[t], frames[t - 1])
        return Sample(frames, dict(zip(times, labels, strict=True)), flow)
