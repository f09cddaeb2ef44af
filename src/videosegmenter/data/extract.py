"""Saving frames of a video for labelling, under the names that the `folder` dataset expects of their masks."""

from pathlib import Path

from PIL import Image

from videosegmenter.data.sources import images_in
from videosegmenter.errors import UserError
from videosegmenter.files import atomic
from videosegmenter.video.seek import count_frames, read_frame


def extract_frames(video: Path, folder: Path, every: int) -> int:
    """Write frames 0, `every`, 2 * `every` and so on as PNGs, and return how many."""
    if every < 1:
        raise UserError(f"--every must be 1 or more, not {every}.")
    if images_in(folder):
        raise UserError(f"{folder} already holds images, and nothing is overwritten. Name a new folder.")
    numbers = range(0, count_frames(video), every)
    for number in numbers:
        with atomic(folder / f"{number:08d}.png") as partial:
            Image.fromarray(read_frame(video, number)).save(partial, compress_level=1)
    return len(numbers)
