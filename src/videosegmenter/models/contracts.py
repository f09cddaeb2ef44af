"""The base classes of encoders, decoders and temporal modules.

The keyword-only arguments of a component's constructor are its options: each becomes a key `model.<name>` of the
config, checked against its annotation.
"""

from typing import NamedTuple

from torch import Tensor, nn

from videosegmenter.models.features import Features, Shape


class Encoder(nn.Module):
    """Maps frames (B, 3, H, W) to `Features`. Built as `Encoder(crop, **options)`, with the training crop (H, W)."""

    shape: Shape
    weights: str | None = None  # the timm model that training starts from

    def adopt(self, pretrained: nn.Module) -> None:
        """Take over the weights of the timm model that `weights` names."""
        raise NotImplementedError


class Decoder(nn.Module):
    """Maps `Features` to class scores (B, K, H/stride, W/stride). Built as `Decoder(shape, num_classes, **options)`."""

    stride: int


class State(NamedTuple):
    """All that a stream remembers. The tensors have the batch first, and never change shape."""

    memory: tuple[Tensor, ...]
    frames: int  # seen so far; at least 1


class Update(NamedTuple):
    """A temporal module's answer for one frame."""

    features: Features
    memory: tuple[Tensor, ...]
    losses: dict[str, Tensor] = {}  # noqa: RUF012 - weighted terms, in training only
    notes: tuple[Tensor, ...] = ()  # for the module's own `finish`


class Temporal(nn.Module):
    """Mixes the past into a frame's features. Built as `Temporal(shape, history, **options)`.

    `history` is the number of frames that precede the last labelled one in training.
    """

    warmup: int  # past frames that a lone labelled frame is given before it is scored
    recurrent = False  # whether frames older than `warmup` can still matter
    needs_flow = False  # whether `update` is given optical flow
    on_scores = False  # whether it works after the decoder, on class scores, and not before it
    finishes = False  # whether it works before the decoder, and again after it
    has_loss = False  # whether frames after the last labelled one of a clip teach it anything

    def start(self, features: Features) -> Update:
        """Take the first frame of a video."""
        raise NotImplementedError

    def join(self, features: Features, flow: Tensor | None) -> Update:
        """Take the first frame of a clip. Unlike a video's, it can have a flow."""
        return self.start(features)

    def update(self, features: Features, state: State, flow: Tensor | None, needed: bool) -> Update:
        """Take a later frame.

        `flow` (B, 2, H, W) points from each pixel to where it was in the previous frame. If the frame is not
        `needed`, the returned features go unused and need not be computed.
        """
        raise NotImplementedError

    def finish(self, update: Update, state: State | None, flow: Tensor | None) -> Update:
        """If the module `finishes`, take its own answer for a frame back, with the decoder's scores as the map."""
        raise NotImplementedError
