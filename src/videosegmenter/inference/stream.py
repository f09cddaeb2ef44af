"""The one path from a video's frames to its masks."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from videosegmenter.errors import UserError
from videosegmenter.inference.checkpoint import Spec
from videosegmenter.inference.cuts import is_cut, thumbnail
from videosegmenter.inference.devices import mixed_dtype
from videosegmenter.inference.keyframes import Keyframes
from videosegmenter.inference.masks import best_class
from videosegmenter.inference.windows import View, view_size
from videosegmenter.limits import MAX_PIXELS
from videosegmenter.models.network import Network

MULTI_SCALE = (0.5, 0.75, 1.0, 1.25, 1.5, 1.75)


def _resized(logits: Tensor, size: tuple[int, int]) -> Tensor:
    return logits if logits.shape[2:] == size else F.interpolate(logits, size, mode="bilinear")


def _check(frame: np.ndarray) -> None:
    if not (isinstance(frame, np.ndarray) and frame.dtype == np.uint8 and frame.shape[2:] == (3,) and frame.size):
        got = f"{frame.dtype} array of shape {frame.shape}" if isinstance(frame, np.ndarray) else type(frame).__name__
        raise UserError(f"Expected a uint8 RGB array of shape (height, width, 3), but got a {got}.")
    if frame.shape[0] * frame.shape[1] > MAX_PIXELS:
        raise UserError(
            f"A frame of {frame.shape[1]}x{frame.shape[0]} is over the limit of {MAX_PIXELS:,} pixels. Shrink it."
        )


class Stream:
    """Segments one video, frame after frame. It starts afresh at a scene cut or a change of size."""

    def __init__(self, network: Network, spec: Spec, short_sides: Sequence[float], flip: bool, fast: bool) -> None:
        self._network, self._spec, self._fast = network, spec, fast
        self._plan = [(side, mirrored) for side in short_sides for mirrored in (False, True)[: 1 + flip]]
        self.reset()

    def reset(self) -> None:
        """Forget the past."""
        self._views: list[View] = []
        self._size = (0, 0)
        self._thumbnail: np.ndarray | None = None
        self._keyframes: Keyframes | None = None
        self._key_scores = torch.zeros(())
        self._key_mask: np.ndarray | None = None
        self.history = 0  # past frames behind the latest answer

    def _follow(self, frame: np.ndarray) -> None:
        """Keep the views if this frame continues the last one, and else make new ones."""
        size = frame.shape[0], frame.shape[1]
        small = thumbnail(frame) if self._network.memory else None
        if size == self._size and not (
            small is not None and self._thumbnail is not None and is_cut(self._thumbnail, small)
        ):
            self.history += 1
        else:
            sizes = [(view_size(size, side, self._spec), mirrored) for side, mirrored in self._plan]
            if any(height * width > MAX_PIXELS for (height, width), _ in sizes):
                raise UserError(
                    f"At the model's scale, a frame of {size[1]}x{size[0]} is over the limit of {MAX_PIXELS:,} pixels."
                )
            self._views = [View(self._network, self._spec, *view) for view in sizes]
            self._keyframes = Keyframes(max(self._plan)[0]) if self._fast else None
            self._size, self.history = size, 0
        self._thumbnail = small

    def _scores(self, frame: np.ndarray, needed: bool) -> Tensor:
        """Return one view's logits at its own size, or the mean of several views' probabilities at the frame's."""
        device = self._network.mean.device
        dtype, total = mixed_dtype(device), torch.zeros(())
        for view in self._views:
            with torch.autocast(device.type, dtype, enabled=dtype is not None):
                logits = view(frame, needed, self._keyframes)
            if logits is None:
                continue
            if len(self._views) == 1:
                return logits
            total = _resized(logits, self._size).softmax(dim=1).add_(total)
        return total.div_(len(self._views))

    def _take(self, frame: np.ndarray, needed: bool = True) -> None:
        """Run the network if this is a keyframe. Unless the stream is fast, every frame is one."""
        _check(frame)
        self._follow(frame)
        if self._keyframes is None or self._keyframes.take(frame):
            self._key_scores, self._key_mask = torch.zeros(()), None  # frees the old ones first
            self._key_scores = self._scores(frame, needed or self._fast)

    @torch.inference_mode()
    def __call__(self, frame: np.ndarray) -> np.ndarray:
        """Take the next (H, W, 3) uint8 RGB frame, and return (H, W) uint8 class ids."""
        self._take(frame)
        if self._key_mask is None:
            self._key_mask = best_class(self._key_scores, self._size)
        return self._keyframes.carry(self._key_mask) if self._keyframes else self._key_mask

    @torch.inference_mode()
    def probabilities(self, frame: np.ndarray) -> np.ndarray:
        """Take the next frame, and return (H, W, K) float32 probabilities in place of its mask."""
        self._take(frame)
        scores = _resized(self._key_scores, self._size)
        values = (scores.softmax(dim=1) if len(self._views) == 1 else scores)[0].permute(1, 2, 0).cpu().numpy()
        if self._keyframes is None:
            return values
        sources = self._keyframes.carry(np.arange(values[..., 0].size, dtype=np.int32).reshape(self._size))
        return values.reshape(sources.size, -1)[sources]

    @torch.inference_mode()
    def observe(self, frame: np.ndarray) -> None:
        """Take the next frame as history alone, which costs less than segmenting it."""
        self._take(frame, needed=False)
