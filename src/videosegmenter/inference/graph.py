"""One step of a stream as a pure function of fixed-shape tensors, which is what ONNX can hold."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from videosegmenter.inference.model import Model
from videosegmenter.inference.windows import View
from videosegmenter.models.contracts import State
from videosegmenter.models.features import Features


class Step(nn.Module):
    """Maps a frame, its flow and the state to a mask, logits and the next state, through the model's windows.

    The state is float32: the number of frames seen, then the temporal module's memory. All zeros starts a video.
    """

    def __init__(self, model: Model, size: tuple[int, int]) -> None:
        super().__init__()
        self.network, self.size = model.network, size
        view = View(model.network, model.spec, size, flip=False)
        self.window, self.overlap = view.window, view.overlap
        self.regions = [(rows, columns) for batch in view.batches for _, rows, columns in batch]

    def first_inputs(self) -> dict[str, Tensor]:
        """Return every input by name, in order, as zeros."""
        inputs = {"frame": torch.zeros(*self.size, 3, dtype=torch.uint8)}
        if self.network.needs_flow:
            inputs["flow"] = torch.zeros(*self.size, 2)
        if self.network.memory:
            with torch.no_grad():
                _, state, _ = self.network.update(self.network.encode(self._windows(inputs["frame"])), None)
            assert state is not None
            inputs["state_frames"] = torch.zeros(1)
            inputs |= {f"state_{number}": torch.zeros(part.shape) for number, part in enumerate(state.memory)}
        return inputs

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        """Return the mask (H, W), the logits (K, H, W) and the next state."""
        frame, *state = inputs
        flow = self._windows(state.pop(0)) if self.network.needs_flow else None
        features = self.network.encode(self._windows(frame))
        if self.network.memory:
            features, state = self._remember(features, state, flow)
        else:
            features, _, _ = self.network.update(features, None)
        logits = self._merge(self.network.decode(features, self.window))
        return logits.argmax(dim=0).to(torch.uint8), logits, *state

    def _windows(self, image: Tensor) -> Tensor:
        """Cut (H, W, C) into windows (B, C, h, w)."""
        return torch.stack([image.float()[region] for region in self.regions]).permute(0, 3, 1, 2)

    def _merge(self, windows: Tensor) -> Tensor:
        """Average windows (B, K, h, w) into (K, H, W). Padding keeps ONNX from storing an index a pixel."""
        if len(self.regions) == 1:
            return windows[0]
        height, width = self.size
        placed = (
            F.pad(window, (columns.start, width - columns.stop, rows.start, height - rows.stop))
            for window, (rows, columns) in zip(windows, self.regions, strict=True)
        )
        return sum(placed) / self.overlap

    def _remember(self, features: Features, state: list[Tensor], flow: Tensor | None) -> tuple[Features, list[Tensor]]:
        """Take the frame both as a video's first and as a later one, and let the count choose: a graph has no `if`."""
        count, *memory = state
        first, started, _ = self.network.update(features, None)
        assert started is not None
        seen = _symbolic(count.clamp(min=1))
        past = tuple(part.to(like.dtype) for part, like in zip(memory, started.memory, strict=True))
        later, continued, _ = self.network.update(features, State(past, seen), flow)
        assert continued is not None

        def choose(at_start: Tensor, afterwards: Tensor) -> Tensor:
            return at_start if at_start is afterwards else torch.where(count[0] == 0, at_start, afterwards)

        features = replace(first, map=choose(first.map, later.map), skips=tuple(map(choose, first.skips, later.skips)))
        if first.prefix is not None and later.prefix is not None:
            features = replace(features, prefix=choose(first.prefix, later.prefix))
        return features, [count + 1, *(part.float() for part in map(choose, started.memory, continued.memory))]


def _symbolic(count: Tensor) -> int:
    """Read a count of at least 1 as a number that stays symbolic in an export."""
    number: int = count.long().item()  # type: ignore[assignment]
    torch._check(number >= 1)
    return number
