"""Deciding whether a frame needs the network, or can take its mask from the last frame that did."""

import cv2
import numpy as np

from videosegmenter.data.resize import resize
from videosegmenter.flow import optical_flow, resize_flow, warp

MAX_GAP = 4  # frames from one keyframe to the next
SHORT_SIDE = 360  # frames are compared at this scale at most
CELLS = 20  # along the short side
DRIFT = 30.0  # the mean difference that motion may leave unexplained, summed since the keyframe, in 8-bit levels
NOVELTY = 60.0  # the difference that it may leave in any one cell, from one frame to the next


class Keyframes:
    """Follows the motion of one video. Flows are chained from frame to frame, since short ones are the most exact."""

    def __init__(self, short_side: float) -> None:
        self._short_side = min(short_side, SHORT_SIDE)
        self._previous: np.ndarray | None = None
        self._drift, self._at_keyframe = 0.0, True
        self.flow: np.ndarray | None = None  # from the latest frame to the keyframe before it
        self.gap = 0  # frames between those two

    def take(self, frame: np.ndarray) -> bool:
        """Take the next frame, and say whether it is a keyframe."""
        factor = min(self._short_side / min(frame.shape[:2]), 1)
        image = resize(frame, round(factor * frame.shape[0]), round(factor * frame.shape[1])).copy()
        previous, self._previous = self._previous, image
        if previous is None:
            return True
        step, cell = optical_flow(image, previous), max(min(image.shape[:2]) // CELLS, 1)
        unexplained = cv2.blur(cv2.absdiff(warp(previous, step), image), (cell, cell))[::2, ::2]
        if self._at_keyframe or self.flow is None:
            self.flow, self.gap, self._drift = step, 1, 0.0
        else:
            self.flow, self.gap = step + warp(self.flow, step), self.gap + 1
        self._drift += float(unexplained.mean())
        self._at_keyframe = bool(self.gap >= MAX_GAP or self._drift > DRIFT or unexplained.max() > NOVELTY)
        return self._at_keyframe

    def carry(self, values: np.ndarray) -> np.ndarray:
        """Return a keyframe's (H, W) values, moved onto the latest frame."""
        if self._at_keyframe or self.flow is None:
            return values.copy()
        return warp(values, resize_flow(self.flow, *values.shape), cv2.INTER_NEAREST)
