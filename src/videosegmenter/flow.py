"""Dense optical flow, by OpenCV's DIS."""

import cv2
import numpy as np

METHOD = "OpenCV DIS, fast preset"
DETAILED_METHOD = f"{METHOD}, with finest scale 1, patch size 4, patch stride 2 and no variational refinement"
_SMALLEST_SIDE = 32  # DIS refuses, or crashes on, images only a few of its 8-pixel patches wide


def optical_flow(source: np.ndarray, target: np.ndarray, detailed: bool = True) -> np.ndarray:
    """Return (H, W, 2) offsets (dx, dy) such that `source[y, x]` shows what `target[y + dy, x + dx]` shows.

    Both frames are (H, W, 3) uint8 RGB. The `detailed` flow follows poles and limbs, and is the one that models use.
    The other is smoother and four times as quick.
    """
    height, width = source.shape[:2]
    bottom, right = max(_SMALLEST_SIDE - height, 0), max(_SMALLEST_SIDE - width, 0)
    first, second = (
        cv2.copyMakeBorder(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), 0, bottom, 0, right, cv2.BORDER_REPLICATE)
        for frame in (source, target)
    )
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    if detailed:
        search.setFinestScale(1)
        search.setPatchSize(4)
        search.setPatchStride(2)
        search.setVariationalRefinementIterations(0)
    return search.calc(first, second, None)[:height, :width]  # type: ignore[call-overload]


def warp(target: np.ndarray, flow: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """Move the `target` of `optical_flow` onto its source. Beyond the border, the border's values are repeated."""
    flags = interpolation | cv2.WARP_RELATIVE_MAP
    return cv2.remap(target, np.ascontiguousarray(flow), None, flags, borderMode=cv2.BORDER_REPLICATE)


def resize_flow(flow: np.ndarray, height: int, width: int) -> np.ndarray:
    """Return the flow between the same two frames at another size."""
    if flow.shape[:2] == (height, width):
        return flow
    return cv2.resize(flow * np.array([width / flow.shape[1], height / flow.shape[0]], np.float32), (width, height))
