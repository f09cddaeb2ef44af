"""A trained model, as users hold it."""

from pathlib import Path
from typing import Self

import numpy as np
import torch

from videosegmenter.errors import UserError
from videosegmenter.inference.checkpoint import Checkpoint, Spec
from videosegmenter.inference.devices import choose_devices
from videosegmenter.inference.stream import MULTI_SCALE, Stream
from videosegmenter.models.network import Network


class Model:
    """A network with its classes and the way that frames are scaled and windowed for it."""

    def __init__(self, network: Network, spec: Spec) -> None:
        self.network, self.spec = network, spec

    @classmethod
    def load(cls, run: str | Path, device: str | torch.device | None = None) -> Self:
        """Open a run folder or a checkpoint file."""
        checkpoint = Checkpoint.read(run)
        return cls(checkpoint.network().to(device or choose_devices()[0]), checkpoint.spec)

    @property
    def class_names(self) -> list[str]:
        """The name of each class id."""
        return list(self.spec.class_names)

    @property
    def palette(self) -> np.ndarray:
        """(K, 3) uint8 RGB, so that `model.palette[mask]` is a picture."""
        return np.array(self.spec.palette, np.uint8)

    def stream(self, *, fast: bool = False, short_side: int | None = None, multi_scale: bool = False) -> Stream:
        """Start a video. Any number of streams can share one model.

        `fast` runs the network on keyframes only, and moves their masks along the optical flow in between. `short_side`
        replaces the scale that the model was trained at. `multi_scale` averages six scales, with and without a flip.
        """
        if short_side is not None and short_side < 8:
            raise UserError(f"short_side must be at least 8 pixels, not {short_side}.")
        side = short_side or self.spec.short_side
        sides = [side * scale for scale in (MULTI_SCALE if multi_scale else [1])]
        return Stream(self.network, self.spec, sides, multi_scale, fast)

    def segment(self, image: np.ndarray) -> np.ndarray:
        """Map one (H, W, 3) uint8 RGB image to (H, W) uint8 class ids, as a video's first frame."""
        return self.stream()(image)

    def probabilities(self, image: np.ndarray) -> np.ndarray:
        """Map one image to (H, W, K) float32 class probabilities."""
        return self.stream().probabilities(image)
