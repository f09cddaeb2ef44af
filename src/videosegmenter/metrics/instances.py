"""Cityscapes' scores over categories of classes, and its instance-weighted IoU (iIoU).

A confusion matrix here has the truth in its rows. Columns beyond the classes count predictions of no class.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from videosegmenter.metrics.counts import class_counts, mean_iou, percent, ratio

_ONE_INSTANCE = 2**36  # shares of an instance are whole numbers, so that their sum is the same in any order


def category_scores(confusion: np.ndarray, categories: Sequence[int]) -> dict[str, Any]:
    """Score with the classes of each category merged."""
    return {"category_miou": percent(mean_iou(class_counts(_merged(confusion, categories))))}


def instance_scores(
    instances: np.ndarray,
    confusion: np.ndarray,
    names: Sequence[str],
    sizes: Mapping[int, float],
    categories: Sequence[int],
) -> dict[str, Any]:
    """Score the classes that have an average instance size, and their categories, from summed `instance_confusion`s."""
    weighted = instances / _ONE_INSTANCE * np.array([[sizes.get(i, 0.0)] for i in range(len(names))])
    by_class = _instance_iou(weighted, confusion)
    by_category = _instance_iou(_merged(weighted, categories), _merged(confusion, categories))
    return {
        "iiou": percent(by_class[list(sizes)]),
        "category_iiou": percent(by_category[sorted({categories[i] for i in sizes})]),
        "class_iiou": {names[i]: percent(by_class[i]) for i in sizes},
    }


def _merged(confusion: np.ndarray, group_of: Sequence[int]) -> np.ndarray:
    """Add up the rows, and the columns, of the classes in each group."""
    member = np.eye(max(group_of) + 1, dtype=confusion.dtype)[list(group_of)]  # (classes, groups)
    rows = member.T @ confusion
    return np.hstack([rows[:, : len(group_of)] @ member, rows[:, len(group_of) :]])


def instance_confusion(instances: np.ndarray, classes: np.ndarray, prediction: np.ndarray, size: int) -> np.ndarray:
    """Return a (size, size + 1) confusion matrix in which each instance counts once, whatever its area.

    `instances` is a map of Cityscapes instance ids, and `classes` the true class ids of the same pixels.
    """
    maps = [each.ravel() for each in (instances, classes, prediction)]
    changed = np.ones(instances.size + 1, bool)  # runs of equal pixels are counted, which are a hundred times fewer
    np.not_equal(maps[0][1:], maps[0][:-1], out=changed[1:-1])
    for each in maps[1:]:
        changed[1:-1] |= each[1:] != each[:-1]
    edges = np.flatnonzero(changed)
    runs = np.flatnonzero(maps[0][edges[:-1]] > 1000)  # lower ids are stuff and crowds
    (ids, truth, predicted), lengths = (each[edges[runs]] for each in maps), edges[runs + 1] - edges[runs]
    cell = np.minimum(truth, size).astype(np.intp) * (size + 1) + np.minimum(predicted, size)
    shares = np.bincount(cell, weights=lengths / np.bincount(ids, lengths)[ids], minlength=(size + 1) ** 2)
    return np.rint(shares.reshape(size + 1, size + 1)[:size] * _ONE_INSTANCE).astype(np.int64)


def _instance_iou(weighted: np.ndarray, confusion: np.ndarray) -> np.ndarray:
    """Return each class's iIoU: hits and misses come from `weighted`, false positives from the plain `confusion`."""
    false_positives = confusion.sum(axis=0)[: len(confusion)] - confusion.diagonal()
    return ratio(weighted.diagonal(), weighted.sum(axis=1) + false_positives)
