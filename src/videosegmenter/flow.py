"""Dense optical flow, by OpenCV's DIS."""

import cv2
import numpy as np

METHOD = "OpenCV DIS, fast preset"
_SMALLEST_SIDE = 32  # DIS refuses, or crashes on, images only a few of its 8-pixel patches wide


def optical_flow(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return (H, W, 2) offsets (dx, dy) such that `source[y, x]` shows what `target[y + dy, x + dx]` shows.

    Both frames are (H, W, 3) uint8 RGB.
    """
    height, width = source.shape[:2]
    bottom, right = max(_SMALLEST_SIDE - height, 0), max(_SMALLEST_SIDE - width, 0)
    first, second = (
        cv2.copyMakeBorder(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), 0, bottom, 0, right, cv2.BORDER_REPLICATE)
        for frame in (source, target)
    )
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST).calc(first, second, None)  # type: ignore[call-overload]
    return flow[:height, :width]


def warp(target: np.ndarray, flow: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Move the `target` of `optical_flow` onto its source. Beyond the border, the border's values are repeated."""
    flags = interpolation | cv2.WARP_RELATIVE_MAP
    return cv2.remap(target, np.ascontiguousarray(flow), None, flags, borderMode=cv2.BORDER_REPLICATE)
