"""Seeded videos of moving objects that hide each other, written in SynPick's flat layout.

An object's colour tells its class, but it glints white in some frames. Only the past says what it is then, so a video
model has something to gain over a frame model.
"""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from videosegmenter.data.index import Classes
from videosegmenter.data.resize import resize
from videosegmenter.errors import UserError
from videosegmenter.files import atomic
from videosegmenter.video.reader import Frame, Playback
from videosegmenter.video.writer import VideoWriter

CLASSES = Classes(
    ("background", "red", "green", "blue", "yellow"),
    ((40, 40, 40), (220, 50, 50), (50, 190, 70), (60, 100, 230), (235, 205, 50)),
)
HEIGHT, WIDTH = 64, 96
GLINT = 0.2  # share of frames in which an object shows no colour
EPISODES = {"train": 48, "val": 7}
LENGTH = 17


def episode(rng: np.random.Generator, length: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the RGB frames and the masks of one video."""
    floor = cv2.resize(rng.uniform(40, 110, (4, 6, 1)) + rng.uniform(-12, 12, (4, 6, 3)), (WIDTH, HEIGHT))
    ids = rng.permutation(np.arange(1, len(CLASSES.names)))
    colours = np.array(CLASSES.palette)[ids] + rng.uniform(-20, 20, (len(ids), 3))
    radii, corners = rng.uniform(11, 17, len(ids)), rng.choice([3, 4, 5, 24], len(ids))
    room = np.array([WIDTH, HEIGHT]) - 16
    starts, speeds = rng.uniform(0, room, (len(ids), 2)), rng.uniform(-2.5, 2.5, (len(ids), 2))
    angles, spins = rng.uniform(0, 2 * np.pi, len(ids)), rng.uniform(-0.08, 0.08, len(ids))
    for t in range(length):
        image, mask = floor.copy(), np.zeros((HEIGHT, WIDTH), np.uint8)
        centres = 8 + room - np.abs((starts + t * speeds) % (2 * room) - room)  # bounce off the walls
        for i, class_id in enumerate(ids):
            around = angles[i] + t * spins[i] + np.linspace(0, 2 * np.pi, corners[i], endpoint=False)
            outline = centres[i] + radii[i] * np.stack([np.cos(around), np.sin(around)], axis=1)
            cv2.fillConvexPoly(mask, outline.round().astype(np.int32), (int(class_id),))
            image[mask == class_id] = 225 if rng.random() < GLINT else colours[i]
        yield (image + rng.normal(0, 5, image.shape)).clip(0, 255).astype(np.uint8), mask


def write_toy(root: Path, seed: int = 0, episodes: dict[str, int] = EPISODES, length: int = LENGTH) -> None:
    """Write every split, and an unlabelled `sample.mp4`. Only earlier toy data is ever overwritten."""
    marker, folder, sample = root / ".toy", root / "processed", root / "sample.mp4"
    if (folder.exists() or sample.exists()) and not marker.exists():
        raise UserError(f"{root} already holds data that is not toy data. Choose another folder.")
    if seed < 0:
        raise UserError(f"The seed must be 0 or more, not {seed}.")
    root.mkdir(parents=True, exist_ok=True)
    marker.touch()
    for number, (split, count) in enumerate(episodes.items()):
        for video in range(count):
            for t, (image, mask) in enumerate(episode(np.random.default_rng([seed, number, video]), length)):
                with atomic(folder / split / "rgb" / f"{video:06d}_{t:06d}.jpg") as path:
                    Image.fromarray(image).save(path, quality=95)
                with atomic(folder / split / "masks" / f"{video:06d}_{t:06d}.png") as path:
                    Image.fromarray(mask).save(path)
    with atomic(sample) as path:
        tick = Fraction(1, 15)
        writer = VideoWriter(path, Playback(1 / tick, tick))
        for t, (image, _) in enumerate(episode(np.random.default_rng([seed, len(episodes)]), 6 * length)):
            writer.write(Frame(resize(image, 4 * HEIGHT, 4 * WIDTH), t * tick, tick))
        writer.close(complete=True)
