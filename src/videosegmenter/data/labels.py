"""Masks, read as class ids."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np
from PIL import Image

from videosegmenter.data.sources import Encoded
from videosegmenter.errors import UserError

VOID = 255
UNKNOWN = -1
BACKGROUND, OBJECT, DISTRACTOR = range(3)  # in training samples of a dataset with two classes


class Label(Protocol):
    """One frame's annotation. `str(label)` names it in messages."""

    def read(self) -> np.ndarray:
        """Return (H, W) uint8 class ids, with `VOID` where nothing is to be learned or scored."""

    def stamp(self) -> bytes:
        """Return a few bytes that change with the content, and not with the location."""


def id_table(classes: Mapping[int, int]) -> np.ndarray:
    """Make the lookup table from a file's values to class ids. Values that are not listed are errors."""
    table = np.full(max(255, *classes) + 1, UNKNOWN, np.int16)
    table[list(classes)] = list(classes.values())
    return table


def open_mask(source: Encoded) -> Image.Image:
    """Decode a mask, unless it was saved in a way that loses its classes."""
    image = source.image()
    if image.format in ("JPEG", "MPO"):
        raise UserError(f"{source} is a JPEG, whose compression changes the values of a mask. Save masks as PNG.")
    if image.mode in ("LA", "RGBA"):
        pixels = np.asarray(image)
        if pixels[..., -1].min() == 0 < pixels[..., -1].max() and (pixels[..., :-1] == pixels[0, 0, :-1]).all():
            raise UserError(f"{source} has one colour, and its shapes are only transparency. Paint them in a colour.")
    return image


def stored_values(image: Image.Image, table: np.ndarray | None = None) -> np.ndarray:
    """Return a mask's (H, W) values: palette indexes as they are, and the first channel if there are several.

    White in a 1-bit file is 255, or 1 if `table` has no class for 255.
    """
    if image.mode == "1":
        values = np.asarray(image.convert("L"))
        return values >> 7 if table is not None and table[255] in (UNKNOWN, VOID) else values
    values = np.asarray(image)
    return values if values.ndim == 2 else values[..., 0]


def mask_values(source: Encoded) -> np.ndarray:
    """Read the values that a mask file stores."""
    return stored_values(open_mask(source))


def translate(values: np.ndarray, table: np.ndarray, source: object, remedy: str) -> np.ndarray:
    """Turn a file's values into uint8 class ids."""
    if values.dtype == np.uint8:
        if table[: int(values.max()) + 1].min() != UNKNOWN:  # no value can be unknown, so none is looked for
            return cv2.LUT(values, table[:256].astype(np.uint8))
        ids = cv2.LUT(values, table[:256])
    else:
        places = values.clip(0, len(table) - 1).astype(np.intp)
        ids = np.where(places == values, table[places], UNKNOWN)
    if ids.min() == UNKNOWN:
        strangers, counts = np.unique(values[ids == UNKNOWN], return_counts=True)
        others = f", nor are {len(counts) - 1} more" if len(counts) > 1 else ""
        raise UserError(
            f"{source}: the value {strangers[counts.argmax()]} ({counts.max()} pixels) is not in the "
            f"class list{others}. {remedy}"
        )
    return ids.astype(np.uint8)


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
        remedy = "Correct the mask, or check that data.dataset names this layout."
        return translate(stored_values(open_mask(self.source), self.table), self.table, self.source, remedy)


@dataclass(frozen=True, slots=True, eq=False)
class InstanceMask(IdMask):
    """An id mask with a second file, which tells the instances of a class apart."""

    instances: Encoded

    def read_instances(self, mask: np.ndarray) -> np.ndarray:
        """Return the instance id of each pixel of `mask`."""
        values = mask_values(self.instances)
        if values.shape != mask.shape:
            raise UserError(f"{self.instances} differs in size from {self}. Restore it from the download.")
        return values
