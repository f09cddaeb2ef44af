"""Measure what `vseg predict` adds to a model's own time, and whether its memory grows with the video.

    python benchmarks/predict.py RUN VIDEO

The time is that of RUN on the first frames of VIDEO. Memory is measured with a very small video model, so that
5,000 frames take seconds and a leak is not hidden behind the weights.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch

from videosegmenter.data.index import spread_palette
from videosegmenter.data.resize import resize
from videosegmenter.inference.checkpoint import Checkpoint, Spec
from videosegmenter.inference.footage import open_footage
from videosegmenter.inference.model import Model
from videosegmenter.inference.outputs import MaskFolder, OverlayFile
from videosegmenter.inference.predict import predict
from videosegmenter.models.architecture import Architecture, ModelConfig
from videosegmenter.models.network import Network
from videosegmenter.video.overlay import Overlay
from videosegmenter.video.reader import Frame, Playback, VideoReader
from videosegmenter.video.writer import VideoWriter

# A child starts with its parent's peak, so the command is started by an interpreter that has imported nothing.
PRINT_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def seconds(work: Callable[[], object]) -> np.ndarray:
    """Return wall time, and CPU time over all threads."""
    start = np.array([time.perf_counter(), time.process_time()])
    work()
    return np.array([time.perf_counter(), time.process_time()]) - start


def overhead(model: Model, video: Path, images: list[np.ndarray], rounds: int, folder: Path) -> None:
    """Alternate between the model alone, on decoded frames, and the whole pipeline with both outputs."""

    def alone() -> None:
        stream = model.stream()
        for image in images:
            stream(image)

    def whole() -> None:
        with open_footage(video) as footage:
            overlay = OverlayFile(folder / "out.mp4", footage, [Overlay(model.class_names, model.palette)], True)
            masks = MaskFolder(folder / "masks", footage, model.palette, True)
            predict([model.stream()], replace(footage, frames=islice(footage.frames, len(images))), [overlay, masks])

    model.segment(images[0])
    times = np.array([[seconds(alone), seconds(whole)] for _ in range(rounds)]) * 1000 / len(images)
    for clock, (own, total) in zip(("wall", "CPU"), times.T, strict=True):
        added = sorted(100 * (total / own - 1))
        print(
            f"{clock} time for a frame: model {np.median(own):.1f} ms, with files {np.median(total):.1f} ms; "
            f"{statistics.median(added):+.1f}% (rounds from {added[0]:+.1f}% to {added[-1]:+.1f}%)"
        )


def memory(images: list[np.ndarray], folder: Path) -> None:
    """Run the command on a short and a long video, each in a new process."""
    config = ModelConfig.model_validate(
        {"size": "micro", "temporal": "videosegmenter", "predictor_layers": 1, "corrector_layers": 1}
    )
    architecture = Architecture(model=config, num_classes=2, crop=(32, 32), history=3)
    classes = {"class_names": ["a", "b"], "palette": spread_palette(2)}
    spec = Spec(architecture=architecture, short_side=32, window=(32, 32), stride=None, **classes)
    Checkpoint(spec, Network(architecture).state_dict()).write(folder / "model.ckpt")
    small, tick, peaks = [resize(image, 180, 320) for image in images], Fraction(1, 25), []
    for count in (500, 5000):
        video = folder / f"{count}.mp4"
        writer = VideoWriter(video, Playback(1 / tick, tick))
        for number, image in enumerate(islice(cycle(small), count)):
            writer.write(Frame(image, number * tick, tick))
        writer.close(complete=True)
        outputs = ["--out", folder / f"{count}-out.mp4", "--masks", folder / str(count), "--device", "cpu"]
        command = [sys.executable, "-m", "videosegmenter", "predict", folder, video, *outputs]
        peak = int(subprocess.check_output([sys.executable, "-c", PRINT_PEAK, *command]))
        peaks.append(peak / (2**20 if sys.platform == "darwin" else 2**10))
    print(f"Peak memory: {peaks[0]:.0f} MiB on 500 frames, {peaks[1]:.0f} MiB on 5,000; {peaks[1] / peaks[0] - 1:+.1%}")


def main() -> None:
    """Print both measurements."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("video", type=Path, metavar="VIDEO")
    parser.add_argument("--frames", type=int, default=16, help="in each round")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with VideoReader(options.video) as reader:
        images = [frame.image for frame in islice(reader, options.frames)]
    height, width = images[0].shape[:2]
    print(f"{len(images)} frames of {width}x{height}, {torch.get_num_threads()} threads, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as folder:
        overhead(Model.load(options.run), options.video, images, options.rounds, Path(folder))
        memory(images, Path(folder))


if __name__ == "__main__":
    main()
