"""The models and pictures that are timed. Weights are random, since no time depends on their values."""

from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch

from videosegmenter.benchmark.settings import Settings
from videosegmenter.data.index import spread_palette
from videosegmenter.data.resize import resize
from videosegmenter.inference.checkpoint import Spec
from videosegmenter.inference.devices import choose_devices
from videosegmenter.inference.footage import open_footage
from videosegmenter.inference.model import Model
from videosegmenter.models.architecture import Architecture
from videosegmenter.models.network import Network
from videosegmenter.training.experiment import resolve

FOOTAGE_FRAMES = 48


class Work(NamedTuple):
    """One side of a row."""

    call: Callable[[], Any]  # returns an array that both sides must agree on, or None
    items: int = 1  # frames or clips to a call


def device(settings: Settings) -> torch.device:
    """Return the device that is measured."""
    return choose_devices(settings.device)[0]  # type: ignore[arg-type]


def random_model(settings: Settings, experiment: str, classes: int, overrides: dict[str, Any]) -> Model:
    """Build an experiment's model. All weights are disturbed, so that no branch is still the identity."""
    config = resolve(experiment, overrides).config
    data = config.data
    torch.manual_seed(0)
    network = Network(Architecture(model=config.model, num_classes=classes, crop=data.crop, history=data.before))
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.add_(torch.randn_like(parameter), alpha=0.01)
    spec = Spec(
        architecture=network.architecture,
        class_names=list(map(str, range(classes))),
        palette=list(spread_palette(classes)),
        short_side=data.short_side or settings.frame[0],
        window=data.crop,
        stride=data.stride,
    )
    return Model(network.to(device(settings)).eval(), spec)


def thesis_model(settings: Settings, video: bool) -> Model:
    """Build Segmenter or VideoSegmenter as for Cityscapes, without the stochastic depth that no two runs share."""
    model = {"size": settings.size, "patch": settings.patch, "drop_path": 0}
    data = {"crop": settings.window, "stride": settings.stride, "clip_length": settings.clip_length}
    model |= {"temporal_drop_path": 0} if video else {}
    return random_model(settings, f"cityscapes/{'video' * video}segmenter", 19, {"model": model, "data": data})


def picture(height: int, width: int, seed: int = 0) -> np.ndarray:
    """Draw detail at every scale, which compresses about as well as a Cityscapes frame."""
    rng, image = np.random.default_rng(seed), np.full((height, width, 3), 110, np.float32)
    for cell in (256, 64, 16, 4, 1):
        noise = rng.standard_normal((height // cell + 2, width // cell + 2, 3), np.float32)
        image += 0.6 * cell**0.7 * resize(noise, height, width)
    return image.clip(0, 255).astype(np.uint8)


def footage(settings: Settings) -> list[np.ndarray]:
    """Return 480x360 frames: the first of the user's video, or else a flight towards a picture."""
    if settings.video:
        with open_footage(settings.video) as source:
            return [resize(frame.image, 360, 480) for _, frame in islice(source.frames, FOOTAGE_FRAMES)]
    still = picture(360, 480)
    moves = (cv2.getRotationMatrix2D((200, 180), 0, 1.01**t) for t in range(FOOTAGE_FRAMES))
    return [cv2.warpAffine(still, move, (480, 360)) for move in moves]
