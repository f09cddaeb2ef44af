"""Painting a mask over its frame, with a legend."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from videosegmenter.video.lettering import label

_LEGEND_SHARE = 0.2  # of the frame's height, at most
_SMALLEST_LINE = 13  # pixels; smaller text cannot be read


class Overlay:
    """Paints the frames of one video. The result has the frame's size: the legend lies over its bottom edge.

    Where not every class fits, the legend names those that have covered the most of the video so far.
    """

    def __init__(
        self, class_names: Sequence[str], palette: ArrayLike, opacity: float = 0.5, title: str | None = None
    ) -> None:
        self._names, self._opacity, self._title = class_names, opacity, title
        self._colours = np.zeros((256, 1, 3), np.uint8)
        self._colours[: len(class_names), 0] = palette
        self._areas = np.zeros(len(class_names), np.int64)
        self._label = lru_cache(2 * len(class_names) + 2)(label)

    def __call__(self, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Blend (H, W, 3) uint8 RGB with the colours of (H, W) uint8 class ids."""
        painted = cv2.addWeighted(image, 1 - self._opacity, cv2.applyColorMap(mask, self._colours), self._opacity, 0)
        height, width = mask.shape
        line = max(min(height, width) // 27, _SMALLEST_LINE)
        most_rows = int(_LEGEND_SHARE * height / line)
        if not most_rows:
            return painted

        self._areas += np.bincount(mask[::8, ::8].ravel(), minlength=len(self._areas))
        rows = self._legend(line, width, most_rows)
        for number, row in enumerate(rows):
            _paste(painted, row, top=height - (len(rows) - number) * line)
        if self._title:
            _paste(painted, self._label(self._title, line), top=0)
        return painted

    def _legend(self, line: int, width: int, most_rows: int) -> list[np.ndarray]:
        """Return rows of labels in class order, so that they keep their places from frame to frame."""
        labels = [
            self._label(name, line, tuple(colour))
            for name, colour in zip(self._names, self._colours[:, 0].tolist(), strict=False)
        ]
        rows = _wrap(labels, width)
        largest_first = np.argsort(-self._areas, kind="stable")[: np.count_nonzero(self._areas)].tolist()
        while len(rows) > most_rows:
            rows = _wrap([labels[class_id] for class_id in sorted(largest_first)], width)
            largest_first.pop()
        return [np.hstack(row) for row in rows]


def _wrap(labels: list[np.ndarray], width: int) -> list[list[np.ndarray]]:
    rows: list[list[np.ndarray]] = []
    room = 0
    for item in labels:
        if item.shape[1] > room:
            rows.append([])
            room = width
        rows[-1].append(item)
        room -= item.shape[1]
    return rows


def _paste(image: np.ndarray, strip: np.ndarray, top: int) -> None:
    image[top : top + len(strip), : strip.shape[1]] = strip[:, : image.shape[1]]
