"""Deciding whether a frame needs the network, or can take its mask from the last frame that did."""

import cv2
import numpy as np

from videosegmenter.data.resize import resize
from videosegmenter.flow import optical_flow, warp

MAX_GAP = 5  # frames from one keyframe to the next
SHORT_SIDE = 360  # frames are compared at this scale, or at their own if that is smaller
CELLS = 20  # along the short side
DRIFT = 12.0  # the mean difference that motion may leave unexplained, in levels from 0 to 255
NOVELTY = 40.0  # by how much that of one cell may rise from one frame to the next


def _small(frame: np.ndarray) -> np.ndarray:
    factor = min(SHORT_SIDE / min(frame.shape[:2]), 1)
    return np.ascontiguousarray(resize(frame, round(factor * frame.shape[0]), round(factor * frame.shape[1])))


class Keyframe:
    """A frame that the network has seen. Later frames are matched with it directly, so errors do not add up."""

    def __init__(self, frame: np.ndarray) -> None:
        self._image, self._age = _small(frame).copy(), 0  # the caller may reuse its buffer
        self._unexplained = np.zeros(1, np.float32)

    def reach(self, frame: np.ndarray) -> np.ndarray | None:
        """Return the flow from the next frame to this one, or None if it is too late or too much has changed."""
        self._age += 1
        if self._age >= MAX_GAP:
            return None
        image = _small(frame)
        flow = optical_flow(image, self._image)
        cell = max(min(image.shape[:2]) // CELLS, 1)
        difference = cv2.blur(cv2.absdiff(warp(self._image, flow), image), (cell, cell))
        step = max(cell // 2, 1)
        before, self._unexplained = self._unexplained, difference[::step, ::step].max(axis=2).astype(np.float32)
        return None if self._unexplained.mean() > DRIFT or (self._unexplained - before).max() > NOVELTY else flow


def carry(mask: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """Move a keyframe's (H, W) values onto a later frame, by a flow of any size."""
    height, width = mask.shape
    if flow.shape[:2] != mask.shape:
        flow = cv2.resize(flow * np.array([width / flow.shape[1], height / flow.shape[0]], np.float32), (width, height))
    return warp(mask, flow, cv2.INTER_NEAREST)
