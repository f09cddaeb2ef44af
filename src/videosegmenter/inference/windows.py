"""Sliding windows over one view of a video, each window with its own state."""

import numpy as np
import torch
from torch import Tensor

from videosegmenter.data.resize import resize
from videosegmenter.flow import optical_flow, resize_flow
from videosegmenter.inference.checkpoint import Spec
from videosegmenter.inference.keyframes import Keyframes
from videosegmenter.models.contracts import State
from videosegmenter.models.network import Network

BATCH_PIXELS = {"cpu": 768**2, "cuda": 8 * 768**2}  # of the windows that go through the network together


def window_starts(size: int, window: int, stride: int) -> list[int]:
    """Return multiples of the stride, and a last window flush with the end."""
    return [*range(0, size - window, stride), size - window]


def view_size(size: tuple[int, int], short_side: float, spec: Spec) -> tuple[int, int]:
    """Scale (H, W) to a short side, or further if a window would not fit."""
    factor = short_side / min(size)
    if spec.stride:
        factor = max(factor, spec.window[0] / size[0], spec.window[1] / size[1])
    return max(round(size[0] * factor), 1), max(round(size[1] * factor), 1)


class View:
    """A video at one scale, mirrored or not."""

    def __init__(self, network: Network, spec: Spec, size: tuple[int, int], flip: bool) -> None:
        self.network, self.size, self.flip = network, size, flip
        self.window = spec.window if spec.stride else size
        tops, lefts = (window_starts(size[axis], self.window[axis], (spec.stride or size)[axis]) for axis in (0, 1))
        regions = [np.s_[..., y : y + self.window[0], x : x + self.window[1]] for y in tops for x in lefts]
        self.device = network.mean.device
        together = max(BATCH_PIXELS.get(self.device.type, 0) // (self.window[0] * self.window[1]), 1)
        self.batches = [regions[start : start + together] for start in range(0, len(regions), together)]
        self.overlap = torch.zeros(size, device=self.device)
        for region in regions:
            self.overlap[region] += 1
        self.states: list[State | None] = [None] * len(self.batches)
        self.previous: np.ndarray | None = None

    def _windows(self, image: Tensor, batch: int) -> Tensor:
        """Cut a batch of windows (B, C, h, w), channels last, from an image (C, H, W)."""
        return torch.stack([image[region].permute(1, 2, 0) for region in self.batches[batch]]).permute(0, 3, 1, 2)

    def _flow(self, frame: np.ndarray, keyframes: Keyframes | None) -> Tensor | None:
        """Return the flow (2, h, w) to the frame that the network saw last."""
        previous, self.previous = self.previous, frame
        if previous is None:
            return None
        if keyframes is None or keyframes.flow is None:
            flow = optical_flow(frame, previous)
        else:
            flow = resize_flow(keyframes.flow, *self.size)
            flow = flow[:, ::-1] * np.array([-1, 1], np.float32) if self.flip else flow
        return torch.from_numpy(flow).to(self.device).permute(2, 0, 1)

    def __call__(self, frame: np.ndarray, needed: bool = True, keyframes: Keyframes | None = None) -> Tensor | None:
        """Take the next frame (H, W, 3), or the next keyframe. If `needed`, return logits (1, K, h, w), unmirrored."""
        frame = resize(frame, *self.size)
        frame = np.array(frame[:, ::-1] if self.flip else frame, order="C")  # a copy: the caller may reuse its buffer
        image = torch.from_numpy(frame).to(self.device).permute(2, 0, 1)
        flow = self._flow(frame, keyframes) if self.network.needs_flow else None
        # A filter on scores takes a step for each frame that has passed, so that its past fades at the usual rate.
        steps = max(keyframes.gap, 1) if keyframes and self.network.on_scores else 1
        total = None
        for batch, regions in enumerate(self.batches):
            encoded = self.network.encode(self._windows(image, batch))
            moved = None if flow is None else self._windows(flow, batch)
            for _step in range(steps):
                features, self.states[batch], _ = self.network.update(encoded, self.states[batch], moved, needed)
                moved = None if moved is None else torch.zeros_like(moved)
            if not needed:
                continue
            logits = self.network.decode(features, self.window)
            if self.window == self.size:
                return logits.flip(-1) if self.flip else logits
            if total is None:
                total = logits.new_zeros(1, *self.size, logits.shape[1]).permute(0, 3, 1, 2)
            for region, window in zip(regions, logits, strict=True):
                total[region] += window
        if total is None:
            return None
        total /= self.overlap
        return total.flip(-1) if self.flip else total
