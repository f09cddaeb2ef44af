"""Scores of a split, gathered from its masks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from videosegmenter.data.index import Classes, Frame
from videosegmenter.metrics.confusion import Confusion
from videosegmenter.metrics.counts import class_counts


@dataclass
class Scores:
    """A split's scores, and the counts behind them."""

    metrics: dict[str, Any]  # what `--json` prints
    arrays: dict[str, np.ndarray]  # `confusion` (K, K); for each labelled frame `video`, `number` and `counts` (3, K)


class Scorer:
    """Takes the masks of consecutive frames, run after run."""

    def __init__(self, classes: Classes) -> None:
        self.confusion = Confusion(classes.names, sync_on_compute=False)
        self.frames: list[tuple[str, int, np.ndarray]] = []
        self.with_history = 0
        self.video = ""

    def start_run(self, video: str) -> None:
        """Say that the next mask does not follow the last one."""
        self.video = video

    def add(self, frame: Frame, prediction: np.ndarray, truth: np.ndarray, had_history: bool) -> None:
        """Score one labelled frame."""
        before = self.confusion.matrix.clone()
        self.confusion.update(torch.from_numpy(prediction), torch.from_numpy(truth))
        self.frames.append((self.video, frame.number, class_counts((self.confusion.matrix - before).numpy())))
        self.with_history += had_history


def combine(scorers: Sequence[Scorer]) -> Scores:
    """Merge the scorers of all ranks. The result does not depend on how the runs were shared out."""
    confusion = Confusion(scorers[0].confusion.class_names, sync_on_compute=False)
    confusion.update(*[torch.zeros(0, dtype=torch.uint8)] * 2)
    for scorer in scorers:
        confusion.matrix += scorer.confusion.matrix
    videos, numbers, counts = zip(*sorted((row for s in scorers for row in s.frames), key=lambda r: r[:2]), strict=True)
    metrics = confusion.compute() | {"frames": len(videos), "frames_with_history": sum(s.with_history for s in scorers)}
    arrays = {"video": np.array(videos), "number": np.array(numbers), "counts": np.stack(counts)}
    return Scores(metrics, arrays | {"confusion": confusion.matrix.numpy()})
