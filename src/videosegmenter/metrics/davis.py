"""DAVIS's region similarity J and boundary accuracy F, and the statistics of J, F and T over sequences."""

import math
from collections.abc import Collection
from functools import cache
from typing import Any

import cv2
import numpy as np

from videosegmenter.metrics.counts import percent
from videosegmenter.metrics.instability import instability, shape_contexts

_TOLERANCE = 0.008  # of the image diagonal
UNSCORED = (np.nan, np.nan, np.nan)


class ObjectScores:
    """Scores one sequence, frame after frame."""

    def __init__(self) -> None:
        self._started = False
        self._shape: np.ndarray | None = None

    def update(self, truth: np.ndarray, prediction: np.ndarray, with_t: bool = True) -> tuple[float, float, float]:
        """Take the next boolean masks, and return J, F and T. The first frame only gives T its true outline."""
        previous, self._shape = self._shape, shape_contexts(prediction if self._started else truth) if with_t else None
        if not self._started:
            self._started = True
            return UNSCORED
        return (
            region_similarity(truth, prediction),
            boundary_accuracy(truth, prediction),
            instability(self._shape, previous),
        )


def summarise_objects(videos: np.ndarray, frames: np.ndarray, unstable: Collection[str]) -> dict[str, Any]:
    """Turn (N, 3) J, F and T of frames into each sequence's statistics, and average those with equal weight."""
    sequences, scored = {}, ~np.isnan(frames[:, 0])
    for video in np.unique(videos[scored]).tolist():
        j, f, t = frames[scored & (videos == video)].T
        scores = {
            f"{measure}_{key}": value
            for measure, values in (("j", j), ("f", f))
            for key, value in statistics(values).items()
        }
        sequences[video] = scores | {"t_mean": percent(t)}
    means: dict[str, Any] = {}
    for key in next(iter(sequences.values()), ()):
        values = [each[key] for video, each in sequences.items() if key != "t_mean" or video not in unstable]
        means[key] = percent(np.array(values, np.float64) / 100)
    return means | {"sequences": sequences}


def region_similarity(truth: np.ndarray, prediction: np.ndarray) -> float:
    """Return J, the IoU of two boolean masks. Two empty masks score 1."""
    union = np.count_nonzero(truth | prediction)
    return np.count_nonzero(truth & prediction) / union if union else 1.0


def boundary_accuracy(truth: np.ndarray, prediction: np.ndarray) -> float:
    """Return F, the harmonic mean of the shares of each boolean mask's boundary that lie near the other's."""
    left, top, width, height = cv2.boundingRect((truth | prediction).view(np.uint8))
    box = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]  # holds both boundaries
    true, predicted = _boundary(truth[box]), _boundary(prediction[box])
    if not (true.any() and predicted.any()):
        return float(true.any() == predicted.any())
    radius = math.ceil(_TOLERANCE * math.hypot(*truth.shape))
    precision, recall = _share_near(predicted, true, radius), _share_near(true, predicted, radius)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def statistics(values: np.ndarray) -> dict[str, float | None]:
    """Return the mean, recall and decay of one sequence's per-frame J or F, as percentages."""
    edges = [(quarter * (len(values) - 1) + 2) // 4 for quarter in range(5)]  # rounds halves up
    first, last = values[: edges[1] + 1], values[edges[3] :]
    return {"mean": percent(values), "recall": percent(values > 0.5), "decay": percent(first.mean() - last.mean())}


def _boundary(mask: np.ndarray) -> np.ndarray:
    """Mark the pixels that differ from their right, lower or lower-right neighbour."""
    boundary = np.zeros(mask.shape, bool)
    boundary[:, :-1] = mask[:, :-1] != mask[:, 1:]
    boundary[:-1] |= mask[:-1] != mask[1:]
    boundary[:-1, :-1] |= mask[:-1, :-1] != mask[1:, 1:]
    return boundary


def _share_near(boundary: np.ndarray, other: np.ndarray, radius: int) -> float:
    near = cv2.dilate(other.view(np.uint8), _disk(radius)).view(bool)
    return np.count_nonzero(boundary & near) / np.count_nonzero(boundary)


@cache
def _disk(radius: int) -> np.ndarray:
    squares = np.arange(-radius, radius + 1) ** 2
    return (squares[:, None] + squares <= radius**2).astype(np.uint8)
