"""Pixel counts by class, and the overlap scores that follow from them."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

_EXACT = 2**24  # OpenCV returns counts as float32, which holds whole numbers up to here


def pair_counts(first: np.ndarray, second: np.ndarray, size: int) -> np.ndarray:
    """Count the (size, size) pairs of ids in two uint8 maps. A pair with an id of `size` or more is left out."""
    maps = first.reshape(1, -1), second.reshape(1, -1)
    counts = np.zeros((size, size), np.int64)
    for start in range(0, first.size, _EXACT):
        parts = [ids[:, start : start + _EXACT] for ids in maps]
        counts += cv2.calcHist(parts, [0, 1], None, [size, size], [0, size, 0, size]).astype(np.int64)
    return counts


def class_counts(confusion: np.ndarray) -> np.ndarray:
    """Reduce a confusion matrix to (3, K) pixels of each class: hit, in the truth, and predicted.

    Rows are the truth. Columns beyond the K classes count predictions of no class, which are misses.
    """
    return np.stack([confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)[: len(confusion)]])


def class_iou(counts: np.ndarray) -> np.ndarray:
    """Turn (..., 3, K) class counts into (..., K) IoUs, NaN for a class in neither labels nor predictions."""
    hits, truth, predicted = np.moveaxis(counts, -2, 0)
    return ratio(hits, truth + predicted - hits)


def mean_iou(counts: np.ndarray) -> np.ndarray:
    """Average the IoUs of (..., 3, K) class counts over the classes that have one."""
    iou = class_iou(counts)
    return ratio(np.nansum(iou, axis=-1), np.isfinite(iou).sum(axis=-1))


def overlap_scores(counts: np.ndarray, names: Sequence[str]) -> dict[str, Any]:
    """Turn (3, K) class counts into percentages. A class in neither labels nor predictions has no IoU."""
    hits, truth, _ = counts
    return {
        "miou": percent(mean_iou(counts)),
        "macc": percent(ratio(hits, truth)),
        "pixel_accuracy": percent(ratio(hits.sum(), truth.sum())),
        "iou": dict(zip(names, map(percent, class_iou(counts)), strict=True)),
    }


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Divide, giving NaN where the whole is 0."""
    return np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=np.asarray(whole) > 0)


def percent(values: np.ndarray | list[float] | float) -> float | None:
    """Return 100 times the mean of the values that are not NaN, or None if there are none."""
    known = np.asarray(values, np.float64)
    known = known[~np.isnan(known)]
    return 100 * float(known.mean()) if known.size else None
