"""What `predict` reads: a video file, a folder of frames or one image, all as frames with names and times."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from natsort import natsorted

from videosegmenter.data.sources import IMAGE_SUFFIXES, File, images_in
from videosegmenter.errors import UserError
from videosegmenter.video.reader import Frame, Playback, VideoReader

FOLDER_RATE = Fraction(25)


@dataclass(frozen=True)
class Footage:
    """One pass over an input. A frame's name is the stem of its mask's file."""

    path: Path
    frames: Iterator[tuple[str, Frame]]
    expected_frames: int | None
    playback: Playback


def is_image(path: Path) -> bool:
    """Say whether a path names one picture."""
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir()


@contextmanager
def open_footage(path: Path, rate: Fraction = FOLDER_RATE) -> Iterator[Footage]:
    """Open an input. Images play at `rate`, in the order in which people count: `2.png` before `10.png`."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Name a video, a folder of frames or an image.")
    if path.is_dir() or is_image(path):
        images = images_in(path) if path.is_dir() else {path.stem: File(str(path))}
        if not images:
            raise UserError(
                f"{path} holds no images ({', '.join(IMAGE_SUFFIXES)}). Name the folder that has the frames."
            )
        frames = ((name, Frame(images[name].rgb(), n / rate, 1 / rate)) for n, name in enumerate(natsorted(images)))
        yield Footage(path, frames, len(images), Playback(rate, time_base=1 / rate))
    else:
        with VideoReader(path) as reader:
            frames = ((f"{number:08d}", frame) for number, frame in enumerate(reader))
            yield Footage(path, frames, reader.expected_frames, reader.playback)
