"""The row that times one worker of the loader."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from videosegmenter.benchmark.settings import Settings
from videosegmenter.benchmark.subjects import Work, picture
from videosegmenter.data.clips import ClipSamples
from videosegmenter.data.config import DataConfig
from videosegmenter.data.index import Frame
from videosegmenter.data.labels import IdMask, id_table
from videosegmenter.data.sources import File
from videosegmenter.data.transforms import Augmentation

CLIPS = 12


def _whole_frames(files: list[Path], mask: Path, window: int) -> None:
    """Resize and normalise all of each frame, then crop. Unlike ours, this neither flips nor changes colours."""
    rng = np.random.default_rng(0)
    for factor in np.linspace(0.5, 2, CLIPS).tolist():
        labels = cv2.resize(np.asarray(Image.open(mask)), None, fx=factor, fy=factor, interpolation=cv2.INTER_NEAREST)
        top, left = rng.integers(0, np.maximum(np.array(labels.shape) - window, 0), endpoint=True)
        scaled = (cv2.resize(np.asarray(Image.open(file)), labels.shape[::-1]) for file in files)
        frames = ((image.astype(np.float32) - 127.5) / 127.5 for image in scaled)
        np.stack([frame[top : top + window, left : left + window] for frame in frames])


def loader(settings: Settings, ours: bool) -> Work:
    """Make training clips from PNG files of the frame's size, with Segmenter's augmentation."""
    cv2.setNumThreads(0)  # as in a worker
    scratch = tempfile.TemporaryDirectory()
    *files, mask = (Path(scratch.name, f"{number}.png") for number in range(settings.clip_length + 1))
    image = picture(*settings.frame)
    for number, file in enumerate(files):
        Image.fromarray(np.roll(image, number, axis=1)).save(file)
    Image.fromarray(cv2.blur(image[..., 0], (31, 31)) // 14).save(mask)

    label = IdMask(File(str(mask)), id_table({value: value for value in range(19)}))
    clip = [Frame(n, file.stem, File(str(file)), label if file == files[-1] else None) for n, file in enumerate(files)]
    config = DataConfig(dataset="cityscapes", crop=(settings.window,) * 2, clip_length=settings.clip_length)
    samples = ClipSamples([clip], config, Augmentation(config, settings.frame[0], (127.5,) * 3), seed=0)

    def load(_: object = scratch) -> None:  # the files last as long as this function
        if ours:
            for number in range(CLIPS):
                samples[number]
        else:
            _whole_frames(files, mask, settings.window)

    return Work(load, CLIPS)
