"""Drawing a line of text, in any script that an installed font covers."""

from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

_BUNDLED = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))


@cache
def font_for(text: str) -> str:
    """Return DejaVu Sans, or an installed font if that lacks one of the characters, as it lacks Chinese."""

    def covers(path: str) -> bool:
        font = FT2Font(path)
        return font.scalable and all(font.get_char_index(ord(character)) for character in text)

    if covers(_BUNDLED):
        return _BUNDLED
    from matplotlib.font_manager import fontManager  # lists the machine's fonts, which is slow the first time

    return next(filter(covers, sorted({entry.fname for entry in fontManager.ttflist})), _BUNDLED)


def label(text: str, height: int, swatch: tuple[int, ...] | None = None) -> np.ndarray:
    """Return (height, W, 3) uint8: white text on black, after a square of the colour `swatch`."""
    text = " ".join(text.split())
    font = ImageFont.truetype(font_for(text), round(0.7 * height))
    margin = height // 5
    left = margin if swatch is None else height + margin // 2
    image = Image.new("RGB", (left + round(font.getlength(text)) + 2 * margin, height))
    draw = ImageDraw.Draw(image)
    if swatch is not None:
        draw.rectangle((margin, margin, height - margin - 1, height - margin - 1), fill=swatch, outline="grey")
    draw.text((left, height / 2), text, font=font, fill="white", anchor="lm")
    return np.asarray(image)
