"""Masks, read as class ids."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from videosegmenter.data.sources import Encoded
from videosegmenter.errors import UserError

VOID = 255
UNKNOWN = -1


class Label(Protocol):
    """One frame's annotation. `str(label)` names it in messages."""

    def read(self) -> np.ndarray:
        """Return (H, W) uint8 class ids, with `VOID` where nothing is to be learned or scored."""

    def stamp(self) -> bytes:
        """Return a few bytes that change with the content, and not with the location."""


def id_table(classes: Mapping[int, int]) -> np.ndarray:
    """Make the lookup table from a file's values to class ids. Values that are not listed are errors."""
    table = np.full(256, UNKNOWN, np.int16)
    table[list(classes)] = list(classes.values())
    return table


def mask_values(source: Encoded) -> np.ndarray:
    """Read the (H, W) values of a mask: palette indexes as they are, and the first channel if there are several."""
    image = source.image()
    if image.format == "JPEG":
        raise UserError(f"{source} is a JPEG, whose compression changes the values of a mask. Save masks as PNG.")
    values = np.asarray(image.convert("L") if image.mode == "1" else image)
    return values if values.ndim == 2 else values[..., 0]


@dataclass(frozen=True, slots=True, eq=False)
class IdMask:
    """An image whose values are ids."""

    source: Encoded
    table: np.ndarray

    def __str__(self) -> str:
        return str(self.source)

    def stamp(self) -> bytes:
        return self.source.stamp()

    def read(self) -> np.ndarray:
        values = mask_values(self.source)
        ids = cv2.LUT(values.astype(np.uint8, copy=False), self.table)
        if values.dtype != np.uint8:
            ids[(values < 0) | (values > 255)] = UNKNOWN
        if ids.min() == UNKNOWN:
            strangers, counts = np.unique(values[ids == UNKNOWN], return_counts=True)
            raise UserError(
                f"{self.source}: the value {strangers[0]} ({counts[0]} pixels) is not in the class list. "
                "Correct the mask, or check that data.dataset names this layout."
            )
        return ids.astype(np.uint8)
