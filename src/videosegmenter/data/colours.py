"""Masks that may show their classes as colours."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image

from videosegmenter.data.labels import UNKNOWN, open_mask, stored_values, translate
from videosegmenter.data.sources import Encoded
from videosegmenter.errors import UserError

Colour = tuple[int, int, int]


@lru_cache(2)
def _colour_table(colours: tuple[tuple[Colour, int], ...]) -> np.ndarray:
    """Map every 24-bit colour to its class id plus one. Pages of zeros that are never touched take no memory."""
    table = np.zeros(2**24, np.int16)
    for (red, green, blue), class_id in colours:
        table[red | green << 8 | blue << 16] = class_id + 1
    return table


@dataclass(frozen=True, eq=False)
class Coding:
    """What the pixels of a mask file mean. Grey files hold ids, and RGB files colours, where both are given."""

    ids: np.ndarray | None = None  # an `id_table`
    colours: Mapping[Colour, int] = field(default_factory=dict)
    other_colours: int = UNKNOWN  # the class of a colour that is not listed, where a benchmark defines one
    palette_is_colours: bool = True  # or else a palette file's indexes are ids
    remedy: str = "Correct the mask."

    def decode(self, image: Image.Image, source: object) -> np.ndarray:
        """Return (H, W) uint8 class ids."""
        coloured = image.mode in ("RGB", "RGBA") or (image.mode == "P" and self.palette_is_colours)
        if self.ids is None or (self.colours and coloured):
            return self._from_colours(image, source)
        if image.mode in ("RGB", "RGBA"):
            pixels = np.asarray(image)[..., :3]
            if (tinted := (pixels != pixels[..., :1]).any(axis=2)).any():
                raise self._unknown_colour(pixels, tinted, source)
        return translate(stored_values(image, self.ids), self.ids, source, self.remedy)

    def _from_colours(self, image: Image.Image, source: object) -> np.ndarray:
        pixels = np.asarray(image.convert("RGBA") if image.mode == "P" else image.convert("RGB"))[..., :3]
        packed = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA).view("<u4")[..., 0] & 0xFFFFFF
        ids = _colour_table(tuple(self.colours.items()))[packed] - 1
        if ids.min() == UNKNOWN:
            if self.other_colours == UNKNOWN:
                raise self._unknown_colour(pixels, ids == UNKNOWN, source)
            ids[ids == UNKNOWN] = self.other_colours
        return ids.astype(np.uint8)

    def _unknown_colour(self, pixels: np.ndarray, unknown: np.ndarray, source: object) -> UserError:
        strangers, counts = np.unique(pixels[unknown], axis=0, return_counts=True)
        others = f", nor are {len(counts) - 1} more (smoothed edges make such colours)" if len(counts) > 1 else ""
        return UserError(
            f"{source}: the colour {strangers[counts.argmax()].tolist()} ({counts.max()} pixels) is not in the "
            f"class list{others}. {self.remedy}"
        )


@dataclass(frozen=True, slots=True)
class CodedMask:
    """An image of ids, palette entries or colours."""

    source: Encoded
    coding: Coding

    def __str__(self) -> str:
        return str(self.source)

    def stamp(self) -> bytes:
        coding = self.coding  # a class list can be edited, and then the same file is another label
        meaning = repr(coding.colours).encode() + (b"" if coding.ids is None else coding.ids.tobytes())
        return self.source.stamp() + meaning

    def read(self) -> np.ndarray:
        return self.coding.decode(open_mask(self.source), self.source)
