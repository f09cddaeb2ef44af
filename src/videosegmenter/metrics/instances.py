"""Cityscapes' scores over categories of classes, and its instance-weighted IoU (iIoU).

A confusion matrix here has the truth in its rows. Columns beyond the classes count predictions of no class.
"""

import numpy as np

from videosegmenter.metrics.counts import ratio


def merge_classes(confusion: np.ndarray, group_of: np.ndarray) -> np.ndarray:
    """Add up the rows, and the columns, of the classes in each group."""
    member = np.eye(group_of.max() + 1, dtype=confusion.dtype)[group_of]  # (classes, groups)
    rows = member.T @ confusion
    return np.hstack([rows[:, : len(group_of)] @ member, rows[:, len(group_of) :]])


def instance_confusion(instances: np.ndarray, classes: np.ndarray, prediction: np.ndarray, size: int) -> np.ndarray:
    """Return a (size, size + 1) confusion matrix in which each instance counts once, whatever its area.

    `instances` is a map of Cityscapes instance ids, and `classes` the true class ids of the same pixels.
    """
    pixels = np.flatnonzero(instances > 1000)  # lower ids are stuff and crowds
    ids, truth = instances.ravel()[pixels], classes.ravel()[pixels]
    cell = np.minimum(truth, size).astype(np.intp) * (size + 1) + np.minimum(prediction.ravel()[pixels], size)
    shares = np.bincount(cell, weights=1 / np.bincount(ids)[ids], minlength=(size + 1) ** 2)
    return shares.reshape(size + 1, size + 1)[:size]


def instance_iou(weighted: np.ndarray, confusion: np.ndarray) -> np.ndarray:
    """Return each class's iIoU: hits and misses come from `weighted`, false positives from the plain `confusion`."""
    false_positives = confusion.sum(axis=0)[: len(confusion)] - confusion.diagonal()
    return ratio(weighted.diagonal(), weighted.sum(axis=1) + false_positives)
