"""An encoder, an optional temporal module and a decoder, composed once for streams and for clips."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from videosegmenter.models.architecture import Architecture
from videosegmenter.models.contracts import Decoder, Encoder, State, Temporal
from videosegmenter.models.features import Features, Shape
from videosegmenter.models.transformer import Block, Stack
from videosegmenter.registry import DECODERS, ENCODERS, TEMPORAL


class Network(nn.Module):
    """Segmenter when it has no temporal module, and a video model when it has one.

    Frames are RGB from 0 to 255, of any dtype and size. Nothing about a video is kept here: the caller holds the state.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture, config = architecture, architecture.model
        self.encoder: Encoder = ENCODERS.get(config.encoder)(architecture.crop, **config.options("encoder"))
        shape, classes = self.encoder.shape, architecture.num_classes
        self.decoder: Decoder = DECODERS.get(config.decoder)(shape, classes, **config.options("decoder"))
        self.temporal: Temporal | None = None
        self.on_scores = False
        if config.temporal:
            module = TEMPORAL.get(config.temporal)
            self.on_scores = module.on_scores
            shape = Shape(classes, self.decoder.stride) if self.on_scores else shape
            self.temporal = module(shape, architecture.history, **config.options("temporal"))
        for name in ("mean", "std"):
            self.register_buffer(name, 255 * torch.tensor(getattr(architecture, name)).view(3, 1, 1), persistent=False)
        self._frozen = [self.encoder] * (not config.train_encoder) + [self.decoder] * (not config.train_decoder)
        for part in self._frozen:
            part.requires_grad_(False)
        self.train()

    @property
    def memory(self) -> Temporal | None:
        """The temporal module, if it sees the real past."""
        return None if self.architecture.model.no_history else self.temporal

    @property
    def warmup(self) -> int:
        """Past frames that a lone frame needs before it is scored."""
        return self.memory.warmup if self.memory else 0

    @property
    def needs_flow(self) -> bool:
        """Whether `step` and `forward` must be given optical flow."""
        return bool(self.memory and self.memory.needs_flow)

    def train(self, mode: bool = True) -> Self:
        """Set the mode, but keep dropout, stochastic depth and batch statistics off in frozen parts."""
        super().train(mode)
        for part in self._frozen:
            part.eval()
        return self

    def enable_checkpointing(self) -> None:
        """Trade time for memory in the backward pass of every transformer."""
        for module in self.modules():
            if isinstance(module, Stack):
                module.checkpointing = True

    def compile_blocks(self) -> None:
        """Compile the transformer blocks. They repeat, so this takes far less time than compiling the network."""
        for module in self.modules():
            if isinstance(module, Block):
                module.compile()

    def _pad(self, x: Tensor) -> Tensor:
        stride = self.encoder.shape.stride
        return F.pad(x, (0, -x.shape[-1] % stride, 0, -x.shape[-2] % stride))

    def _scored(self, features: Features) -> Features:
        return Features(features.frame, self.decoder(features))

    def encode(self, frame: Tensor) -> Features:
        """Do all that looks at frames (B, 3, H, W) one at a time and comes before the temporal module."""
        features = self.encoder(self._pad((frame - self.mean) / self.std))
        return self._scored(features) if self.on_scores else features

    def update(
        self, features: Features, state: State | None, flow: Tensor | None = None, needed: bool = True
    ) -> tuple[Features, State | None, dict[str, Tensor]]:
        """Mix the past into one frame. Return its features, the next state and the module's loss terms.

        If the module `finishes`, the decoder runs here too, and the features are scores.
        """
        if self.temporal is None:
            return features, None, {}
        flow = None if flow is None else self._pad(flow)
        if self.memory is None:
            still = torch.zeros_like(features.frame[:, :2]) if self.temporal.needs_flow else None
            result = self.temporal.start(features)
            repeats = self.architecture.history
            for seen in range(1, repeats + 1) if needed else ():
                result = self.temporal.update(features, State(result.memory, seen), still, seen == repeats)
            state = None
        elif state is None:
            result = self.temporal.join(features, flow)
        else:
            result = self.temporal.update(features, state, flow, needed)
        if self.temporal.finishes:
            result = self.temporal.finish(result._replace(features=self._scored(result.features)), state, flow)
        following = State(result.memory, state.frames + 1 if state else 1)
        return result.features, following if self.memory else None, result.losses

    def decode(self, features: Features, size: Sequence[int]) -> Tensor:
        """Return logits (B, K, H, W) for frames of `size` (H, W)."""
        scored = self.on_scores or (self.temporal and self.temporal.finishes)
        scores = features.map if scored else self.decoder(features)
        # A softmax is fastest with each class in a plane of its own, and an argmax with each pixel's classes together.
        layout = torch.contiguous_format if self.training else torch.channels_last
        scores = scores.to(self.mean.dtype).contiguous(memory_format=layout)
        return F.interpolate(scores, features.frame.shape[2:], mode="bilinear")[..., : size[0], : size[1]]

    def step(
        self, frame: Tensor, state: State | None = None, flow: Tensor | None = None
    ) -> tuple[Tensor, State | None]:
        """Segment the next frames (B, 3, H, W) of B videos. The state is None at a video's first frame."""
        features, state, _ = self.update(self.encode(frame), state, flow)
        return self.decode(features, frame.shape[2:]), state

    def unroll(
        self, clip: Tensor, wanted: Sequence[int], flow: Tensor | None = None
    ) -> tuple[list[Tensor], dict[str, Tensor]]:
        """Return logits for the `wanted` times of clips (B, T, 3, H, W), and the loss terms averaged over time.

        Frames and modules that neither needs are left out. `flow` is (B, T, 2, H, W).
        """
        if self.memory is None:
            times = sorted(wanted)
        else:
            times = list(range(clip.shape[1] if self.training and self.memory.has_loss else max(wanted) + 1))
        encoded = self.encode(torch.cat([clip[:, t] for t in times])).split(clip.shape[0])
        state, logits, terms = None, [], defaultdict(list)
        for t, features in zip(times, encoded, strict=True):
            features, state, losses = self.update(features, state, None if flow is None else flow[:, t], t in wanted)
            if t in wanted:
                logits.append(self.decode(features, clip.shape[3:]))
            for name, loss in losses.items():
                terms[name].append(loss)
        return logits, {name: torch.stack(values).mean() for name, values in terms.items()}

    def forward(self, clip: Tensor, flow: Tensor | None = None) -> Tensor:
        """Map clips (B, T, 3, H, W) to logits (B, T, K, H, W)."""
        return torch.stack(self.unroll(clip, range(clip.shape[1]), flow)[0], dim=1)
