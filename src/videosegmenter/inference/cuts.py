"""Telling a scene cut from fast motion."""

import cv2
import numpy as np

from videosegmenter.flow import optical_flow, warp

THUMBNAIL = (96, 64)
CUT = 0.55  # different DAVIS videos score over 0.7; 1 in 300 of its consecutive frames passes this, in violent motion


def thumbnail(frame: np.ndarray) -> np.ndarray:
    """Shrink a frame, reading no more than about 16 of its pixels for each one kept."""
    coarse = cv2.resize(frame, (4 * THUMBNAIL[0], 4 * THUMBNAIL[1]), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(coarse, THUMBNAIL, interpolation=cv2.INTER_AREA)


def _difference(first: np.ndarray, second: np.ndarray) -> float:
    """Compare the detail of two thumbnails: 0 if it is the same, and near 1 if it is unrelated."""
    a, b = (image - cv2.blur(image, (15, 15)) for image in (first.astype(np.float32), second.astype(np.float32)))
    noise = 8.0 * a.size  # keeps featureless frames from counting as unrelated
    light = np.square(np.subtract(cv2.mean(first), cv2.mean(second))).sum() / 3 / 128**2
    return float(np.square(a - b).sum() / (np.square(a).sum() + np.square(b).sum() + noise) + light)


def is_cut(previous: np.ndarray, current: np.ndarray) -> bool:
    """Say whether motion fails to explain the change between two thumbnails."""
    if _difference(previous, current) < CUT:
        return False
    return _difference(warp(previous, optical_flow(current, previous, detailed=False)), current) >= CUT
