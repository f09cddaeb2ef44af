"""Where a frame's pixels come from. A source is a cheap handle that reads nothing until it is asked."""

import io
import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
from PIL import Image, ImageOps

from videosegmenter.errors import UserError
from videosegmenter.limits import MAX_PIXELS

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")


class Source(Protocol):
    """One picture. `str(source)` names it in messages."""

    def rgb(self) -> np.ndarray:
        """Decode it as upright (H, W, 3) uint8 RGB."""

    def stamp(self) -> bytes:
        """Return a few bytes that change with the content, and not with the location."""


class Encoded:
    """A source that is the bytes of an image file, and so can be read as a mask too."""

    __slots__ = ()

    def read(self) -> bytes:
        """Return the file's bytes."""
        raise NotImplementedError

    def stamp(self) -> bytes:
        """Return a few bytes that change with the content, and not with the location."""
        raise NotImplementedError

    def _open(self, content: bytes) -> Image.Image:
        """Parse the header alone."""
        try:
            image = Image.open(io.BytesIO(content))
        except Image.DecompressionBombError as error:
            raise UserError(f"{self} is far over the limit of {MAX_PIXELS:,} pixels. Shrink it.") from error
        except OSError as error:
            raise UserError(f"{self} is not a readable image. Replace the file.") from error
        if image.width * image.height > MAX_PIXELS:
            raise UserError(
                f"{self} is {image.width}x{image.height}, over the limit of {MAX_PIXELS:,} pixels. Shrink it."
            )
        return image

    def rgb(self) -> np.ndarray:
        content = self.read()
        self._open(content)
        pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB)
        if pixels is None:
            raise UserError(f"{self} is damaged or cut short. Replace the file.")
        return pixels

    def image(self) -> Image.Image:
        """Decode it upright, with no colour conversion."""
        image = self._open(self.read())
        try:
            image.load()
        except (OSError, SyntaxError) as error:
            raise UserError(f"{self} is damaged or cut short. Replace the file.") from error
        ImageOps.exif_transpose(image, in_place=True)
        return image


@dataclass(frozen=True, slots=True)
class File(Encoded):
    """An image file."""

    path: str

    def __str__(self) -> str:
        return self.path

    def read(self, last: int | None = None) -> bytes:
        try:
            with open(self.path, "rb") as file:
                if last:
                    file.seek(max(os.fstat(file.fileno()).st_size - last, 0))
                return file.read()
        except OSError as error:
            raise UserError(f"{self.path}: {error.strerror}. Restore the file.") from error

    def stamp(self) -> bytes:
        """Return the file's end and its size. A PNG ends in a checksum of all its pixels."""
        return self.read(last=512) + str(os.path.getsize(self.path)).encode()


@dataclass(frozen=True, slots=True)
class VideoFrame:
    """A frame of a video file, counted from 0."""

    path: Path
    number: int

    def __str__(self) -> str:
        return f"frame {self.number} of {self.path}"

    def rgb(self) -> np.ndarray:
        from videosegmenter.video.seek import read_frame  # most datasets never need FFmpeg loaded

        return read_frame(self.path, self.number)

    def stamp(self) -> bytes:
        return File(str(self.path)).stamp()


@dataclass(frozen=True, slots=True)
class Missing:
    """A frame or a label that the layout promises, but that is not there."""

    path: str
    remedy: str = "Restore it from the download."

    def __str__(self) -> str:
        return self.path

    def error(self) -> UserError:
        """Say what is missing and what to do."""
        return UserError(f"{self.path} is missing. {self.remedy}")

    def rgb(self) -> np.ndarray:
        raise self.error()

    def read(self) -> np.ndarray:
        raise self.error()

    def stamp(self) -> bytes:
        return b""


def visible(folder: str | Path) -> list[os.DirEntry[str]]:
    """List a folder by name, without its dot-files. A folder that does not exist is empty."""
    if not os.path.isdir(folder):
        return []
    return sorted((entry for entry in os.scandir(folder) if entry.name[0] != "."), key=lambda entry: entry.name)


def subfolders(folder: str | Path) -> list[Path]:
    """List the folders in a folder."""
    return [Path(entry.path) for entry in visible(folder) if entry.is_dir()]


def listed_lines(path: Path) -> list[str]:
    """Read the lines of a list that are not blank."""
    return [line.strip() for line in path.read_text("utf-8-sig", errors="replace").splitlines() if line.strip()]


def plain(name: str) -> str:
    """Spell accents one way: macOS stores them decomposed in file names."""
    return unicodedata.normalize("NFC", name)


def is_image_name(name: str) -> bool:
    """Say whether a file's name is that of a visible image."""
    return name.lower().endswith(IMAGE_SUFFIXES) and name[0] != "."


def images_in(folder: str | Path) -> dict[str, File]:
    """Map the stem of each image in a folder to its file."""
    found: dict[str, File] = {}
    for entry in visible(folder):
        if is_image_name(entry.name):
            stem = entry.name.rpartition(".")[0]
            if stem in found:
                raise UserError(f"{found[stem]} and {entry.path} both claim to be frame '{stem}'. Remove one.")
            found[stem] = File(entry.path)
    return found
