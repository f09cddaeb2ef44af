"""Predicted masks on disk, in a benchmark's own format."""

import os
from collections import Counter, defaultdict
from pathlib import Path, PurePath

import numpy as np
from PIL import Image

from videosegmenter.data.colours import Coding
from videosegmenter.data.index import Frame, Index
from videosegmenter.data.labels import VOID, id_table, open_mask
from videosegmenter.data.sources import File, VideoFrame, is_image_name, plain
from videosegmenter.errors import UserError
from videosegmenter.files import atomic


class ResultFiles:
    """Reads and writes one mask."""

    def __init__(self, index: Index) -> None:
        self.format, palette = index.rules.results, index.classes.palette
        self._palette = np.array(palette, np.uint8).tobytes()
        self._class_ids = Coding(
            id_table({i: i for i in [*range(len(palette)), VOID]}),
            {colour: i for i, colour in enumerate(palette)},
            palette_is_colours=False,
            remedy=f"Save class ids from 0 to {len(palette) - 1}, or the classes' colours.",
        )

    def read(self, file: File) -> np.ndarray:
        """Return class ids. A file with the classes' palette, as `vseg predict` writes it, holds them directly."""
        image = open_mask(file)
        is_ours = image.mode == "P" and bytes(image.getpalette() or ()).startswith(self._palette)
        return (self._class_ids if is_ours else self.format.coding or self._class_ids).decode(image, file)

    def write(self, folder: Path, video: str, frame: Frame, mask: np.ndarray) -> None:
        """Save class ids where the benchmark expects them."""
        values = self.format.values
        image = Image.fromarray(mask if values is None else np.array(values, np.uint8)[mask])
        if values is None:
            image.putpalette(self._palette)
        with atomic(folder / self.format.path.format(video=video, frame=frame.name)) as partial:
            image.save(partial, bits=8)


def _key(name: str) -> str:
    """Let frame numbers match whatever their padding."""
    return str(int(name)) if name.isdecimal() else plain(name)


def _files_by_frame(folder: Path, index: Index) -> dict[tuple[str | None, str], list[File]]:
    """Key each image by its video's folder, or None if it lies at the top, and by its frame."""
    videos, frame_name = {plain(video.name) for video in index.videos}, index.rules.results.frame_name
    found: dict[tuple[str | None, str], list[File]] = defaultdict(list)
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if name[0] != ".")
        parts = [plain(part) for part in PurePath(parent).relative_to(folder).parts]
        video = None if frame_name else next((part for part in parts[::-1] if part in videos), None)
        if video or frame_name or not parts:
            for name in sorted(filter(is_image_name, names)):
                stem = name.rpartition(".")[0]
                found[video, _key(frame_name(stem) if frame_name else stem)].append(File(os.path.join(parent, name)))
    return found


def find_results(folder: Path, index: Index) -> dict[tuple[str, int], File]:
    """Map (video, frame number) to its prediction. Each frame that the split scores must have exactly one.

    Files may lie at the top of the folder, without their video's, where that leaves no doubt.
    """
    if not folder.is_dir():
        raise UserError(f"--predictions {folder} is not a folder. Name the folder that holds the masks.")
    files, wanted, layout = _files_by_frame(folder, index), index.wanted(), index.rules.results
    uses = Counter(_key(frame.name) for video in index.videos for frame in video.frames)
    found, absent = {}, []
    for video in index.videos:
        for frame in video.frames:
            key, at_top = _key(frame.name), layout.frame_name or uses[_key(frame.name)] == 1
            matches = files.get((plain(video.name), key)) or (files.get((None, key)) if at_top else None)
            if not matches and len(index.videos) == 1 and isinstance(frame.image, VideoFrame):
                matches = files.get((None, str(frame.number)))
            if matches and len(matches) > 1:
                raise UserError(f"{matches[0]} and {matches[1]} both claim to be frame '{frame.name}'. Remove one.")
            if matches:
                found[video.name, frame.number] = matches[0]
            elif wanted(frame):
                absent.append(folder / layout.path.format(video=video.name, frame=frame.name))
    if absent:
        others = f", and so are {len(absent) - 1} more predictions" if len(absent) > 1 else ""
        raise UserError(f"{absent[0]} is missing{others}. Save a mask for each frame, or name videos with --sequences.")
    return found
