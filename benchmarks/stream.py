"""Set a StreamSegmenter beside its frame model on CamVid val: time, drift over 1,000 frames, and recovery at cuts.

python benchmarks/stream.py FRAME_RUN STREAM_RUN CAMVID [time] [drift]
"""

import sys
import time
from collections.abc import Iterable

import numpy as np
from torch import Tensor

import videosegmenter
from videosegmenter.data.index import load_index
from videosegmenter.inference.model import Model
from videosegmenter.metrics.counts import class_counts, mean_iou, pair_counts
from videosegmenter.models.features import Features

Labelled = list[tuple[np.ndarray, np.ndarray]]


def miou(masks: Iterable[np.ndarray], frames: Labelled) -> float:
    """Score the masks of some frames."""
    confusion = sum(pair_counts(truth, mask, 256) for mask, (_, truth) in zip(masks, frames, strict=True))
    return 100 * float(mean_iou(class_counts(confusion[:11, :11])))


def timing(frame: Model, video: Model, val: Labelled) -> None:
    """Give each frame to the three streams in turn, so that all meet the same machine."""
    streams = {"frame model": frame.stream(), "stream": video.stream(), "stream --fast": video.stream(fast=True)}
    seconds = dict.fromkeys(streams, 0.0)
    frame.segment(val[0][0])
    for image, _ in val:
        for name, stream in streams.items():
            started = time.perf_counter()
            stream(image)
            seconds[name] += time.perf_counter() - started
    for name, total in seconds.items():
        print(f"{name}: {1000 * total / len(val):.0f} ms a frame, {total / seconds['frame model']:.2f}x")


def drift(video: Model, val: Labelled, other: Labelled) -> None:
    """Play val forwards and backwards, then cut into it. Each picture is encoded once."""
    encode, known = video.network.encode, {}

    def remembered(pixels: Tensor) -> Features:
        key = pixels.numpy().tobytes()
        return known[key] if key in known else known.setdefault(key, encode(pixels))

    video.network.encode = remembered
    stream, scores = video.stream(), []
    for _ in range(5):
        scores.append(miou((stream(image) for image, _ in val), val))
        for image, _ in val[-2:0:-1]:
            stream.observe(image)
    print(f"mIoU of each forward pass in {stream.history + 1} frames:", *(f"{score:.2f}" for score in scores))

    starts, after = range(0, 100, 10), []
    for start, (scene, _) in zip(starts, other, strict=False):
        stream(scene)
        after.append([stream(image) for image, _ in val[start : start + 2]])
    for step, masks in enumerate(zip(*after, strict=True)):
        frames = [val[start + step] for start in starts]
        alone = miou((video.segment(image) for image, _ in frames), frames)
        print(f"Frame {step + 1} after {len(starts)} cuts: mIoU {miou(masks, frames):.2f}; frame model {alone:.2f}")


def main(frame_run: str, stream_run: str, root: str, *parts: str) -> None:
    """Print the measurements that are named, or both."""
    video = videosegmenter.load(stream_run, "cpu")
    val = [frame.read() for frame in load_index("camvid", root, "val").labelled()]
    if "time" in parts or not parts:
        timing(videosegmenter.load(frame_run, "cpu"), video, val)
    if "drift" in parts or not parts:
        drift(video, val, [frame.read() for frame in load_index("camvid", root, "train").labelled()[::36]])


if __name__ == "__main__":
    main(*sys.argv[1:])
