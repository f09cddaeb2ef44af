"""What `predict` writes. Making an output checks its path; nothing on disk changes before the first frame."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from videosegmenter.data.sources import IMAGE_SUFFIXES, visible
from videosegmenter.errors import UserError
from videosegmenter.files import atomic
from videosegmenter.inference.footage import Footage, is_image
from videosegmenter.video.overlay import Overlay
from videosegmenter.video.reader import Frame
from videosegmenter.video.writer import SUFFIXES, VideoWriter

_SOFTWARE = "videosegmenter"  # written into each mask, so that only our own files are ever deleted


class Segmented(NamedTuple):
    """A frame, and each model's mask of it."""

    name: str
    frame: Frame
    masks: Sequence[np.ndarray]


class MaskFolder:
    """One PNG of the first model's class ids for each frame, with the palette embedded."""

    def __init__(self, path: Path, footage: Footage, palette: np.ndarray, overwrite: bool) -> None:
        self.path, self._palette = path, palette.tobytes()
        self._signature = PngInfo()
        self._signature.add_text("Software", _SOFTWARE)
        if path.exists() and not path.is_dir():
            raise UserError(f"--masks {path} is a file. Name a new folder.")
        holds_input = footage.path.parent if is_image(footage.path) else footage.path
        if path.exists() and path.samefile(holds_input):
            raise UserError(f"--masks {path} holds the input, which is never overwritten. Name a new folder.")
        self._old = [Path(entry.path) for entry in visible(path) if entry.name.lower().endswith(".png")]
        if stranger := next((old for old in self._old if not _is_our_mask(old)), None):
            raise UserError(
                f"--masks {path} holds {stranger.name}, which `vseg predict` did not write. Name a new folder."
            )
        if self._old and not overwrite:
            raise UserError(f"--masks {path} already holds masks. Name a new folder, or replace them with --overwrite.")

    def write(self, result: Segmented) -> None:
        while self._old:
            self._old.pop().unlink()
        image = Image.fromarray(result.masks[0])
        image.putpalette(self._palette)
        with atomic(self.path / f"{result.name}.png") as partial:
            image.save(partial, bits=8, compress_level=1, pnginfo=self._signature)

    def close(self, complete: bool) -> None:
        """Each file is already whole."""


def _is_our_mask(path: Path) -> bool:
    try:
        with Image.open(path) as image:
            return image.info.get("Software") == _SOFTWARE
    except OSError:
        return False


class OverlayFile:
    """The models' overlays side by side: a video, or a picture if the input is one."""

    def __init__(self, path: Path, footage: Footage, overlays: Sequence[Overlay], overwrite: bool) -> None:
        self.path, self._overlays, self._playback = path, overlays, footage.playback
        self._writer: VideoWriter | None = None
        self._unfinished = ExitStack()
        if path.exists() and path.samefile(footage.path):
            raise UserError(f"--out {path} is the input, which is never overwritten. Choose another name.")
        suffixes = IMAGE_SUFFIXES + SUFFIXES if is_image(footage.path) else SUFFIXES
        if path.is_dir() or path.suffix.lower() not in suffixes:
            raise UserError(f"--out {path} must name a file that ends in one of: {', '.join(suffixes)}.")
        if path.exists() and not overwrite:
            raise UserError(f"{path} already exists. Choose another --out, or replace it with --overwrite.")

    def write(self, result: Segmented) -> None:
        panels = [paint(result.frame.image, mask) for paint, mask in zip(self._overlays, result.masks, strict=True)]
        image = np.hstack(panels) if len(panels) > 1 else panels[0]
        if is_image(self.path):
            with atomic(self.path) as partial:
                Image.fromarray(image).save(partial, quality=95)
            return
        if self._writer is None:
            self._writer = VideoWriter(self._unfinished.enter_context(atomic(self.path)), self._playback)
        self._writer.write(replace(result.frame, image=image))

    def close(self, complete: bool) -> None:
        """Finish the video, and only then give it its name."""
        with self._unfinished:
            if self._writer:
                self._writer.close(complete=complete)
