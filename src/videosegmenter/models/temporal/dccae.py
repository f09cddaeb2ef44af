"""Deep canonically correlated autoencoders: what a frame shares with other frames of its video, for the FCN."""

from dataclasses import replace
from typing import Annotated, cast

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from videosegmenter.errors import UserError
from videosegmenter.models.contracts import State, Temporal, Update
from videosegmenter.models.features import Features, Shape, to_map
from videosegmenter.models.maps import Pointwise, conv3
from videosegmenter.models.motion import motion_cues
from videosegmenter.models.selection import Selector, known_motion, speeds_to_keep
from videosegmenter.models.temporal.average import MovingAverage
from videosegmenter.models.transformer import Rate
from videosegmenter.models.views import WIDTH, Autoencoder, Canonical

SHARPNESS = 20.0  # of matches, by the cosine between backbone features
SPACING = 5  # each slot of the memory is renewed this many times less often than the one before


def _cells(code: Tensor) -> Tensor:
    return code.flatten(2).mT


def _keys(features: Features) -> Tensor:
    return F.normalize(features.patches.detach().float(), dim=-1)


def _affinity(keys: Tensor, others: Tensor) -> Tensor:
    return (SHARPNESS * keys @ others.mT).softmax(dim=-1)


def _gather(keys: Tensor, others: Tensor, values: Tensor) -> Tensor:
    """Give each of the cells (..., N, D) the mean `values` of the `others` that look like it."""
    return _affinity(keys, others) @ values


def _relative_motion(flow: Tensor) -> Tensor:
    """Return (B, 3, H, W): motion against the frame's mean, and its length, on the scale of the frame's own."""
    flow = flow - flow.mean(dim=(2, 3), keepdim=True)
    length = torch.linalg.vector_norm(flow, dim=1, keepdim=True)
    return torch.cat([flow, length], dim=1) / (2 * length.mean(dim=(2, 3), keepdim=True) + 0.5)


class DCCAE(Temporal):
    """The current frame is the first view, and each remembered frame the second.

    A sample of the CCA is a cell with the cells that match it in the other frame. A weight of 0 removes its part:
    without `cca_weight`, no code of another frame is used. The output starts as the frame model's features.
    """

    recurrent = True
    warmup = 4

    def __init__(
        self,
        shape: Shape,
        history: int,
        *,
        code: Annotated[int, Field(ge=1, le=1024)] = 48,
        directions: Annotated[int, Field(ge=1)] = 16,
        ridge: PositiveFloat = 1e-4,
        cca_weight: NonNegativeFloat = 0.2,
        reconstruction_weight: NonNegativeFloat = 0.2,
        memory_frames: Annotated[int, Field(ge=1, le=8)] = 4,
        motion: bool = True,
        graph: bool = False,
        select: bool = False,
        output_smoothing: Rate = 0.0,
    ) -> None:
        super().__init__()
        if directions > code:
            raise UserError(f"model.directions {directions} is more than the {code} of model.code. Lower it.")
        self.cca_weight, self.reconstruction_weight, self.slots = cca_weight, reconstruction_weight, memory_frames
        self.finishes = select or output_smoothing > 0
        self.needs_flow, self.has_loss = motion or self.finishes, bool(cca_weight or reconstruction_weight)
        self.views = nn.ModuleList(
            Autoencoder(shape, code, reconstruction_weight > 0) for _ in range(2 if cca_weight else self.has_loss)
        )
        self.canonical = Canonical(code, directions, ridge) if cca_weight else None
        evidence = shape.dim + code * self.has_loss + (2 * code + 1) * bool(cca_weight) + shape.dim * graph
        self.evidence, self.graph = Pointwise(evidence, WIDTH), graph
        self.motion = nn.Conv2d(3, WIDTH, shape.stride, stride=shape.stride) if motion else None
        self.out = nn.Sequential(nn.GELU(), conv3(WIDTH, WIDTH), nn.GELU(), Pointwise(WIDTH, shape.dim))
        nn.init.zeros_(self.out[-1].get_parameter("weight"))
        self.selector, self.stride = Selector(WIDTH) if select else None, shape.stride
        self.average = MovingAverage(shape, history, smoothing=output_smoothing) if output_smoothing else None

    def pair(self, current: Features, other: Features) -> tuple[Tensor, Tensor]:
        """Return the first view's codes (B, N, d) of some frames, and the second view's at their matches in others."""
        return _cells(self.views[0](current)), _gather(_keys(current), _keys(other), _cells(self.views[1](other)))

    def start(self, features: Features) -> Update:
        return self._step(features, None, None)

    def join(self, features: Features, flow: Tensor | None) -> Update:
        return self._step(features, None, flow)

    def update(self, features: Features, state: State, flow: Tensor | None, needed: bool) -> Update:
        return self._step(features, state, flow)

    def finish(self, update: Update, state: State | None, flow: Tensor | None) -> Update:
        features, memory = update.features, update.memory
        if self.selector:
            features = replace(features, map=self.selector(features, *update.notes, self.stride))
        if self.average and not self.training:  # the frames of a training pair are far apart
            if state is None:
                mixed = self.average.start(features)
            else:
                mixed = self.average.update(features, State(state.memory[-1:], state.frames), flow, True)
            features, memory = mixed.features, memory + mixed.memory
        return Update(features, memory, update.losses)

    def _step(self, features: Features, state: State | None, flow: Tensor | None) -> Update:
        """The memory is keys (B, slots, N, D), the second view's codes and speeds; a first frame is its own past."""
        keys, codes, losses = _keys(features), [view(features) for view in self.views], {}
        flow, grid = torch.zeros_like(features.frame[:, :2]) if flow is None else flow, features.map.shape[2:]
        present = [keys] * bool(self.canonical or self.graph or self.selector) + [_cells(code) for code in codes[1:]]
        if self.selector:
            cues, affinity = motion_cues(flow, features.frame, self.stride), _affinity(keys, keys)
            present.append(speeds_to_keep(cues, affinity))
        own = tuple(part[:, None].expand(-1, self.slots, -1, -1) for part in present)
        past, notes = state.memory[: len(own)] if state else own, []
        evidence = [F.layer_norm(features.patches, keys.shape[-1:]), *map(_cells, codes[:1])]
        if self.canonical or self.selector:
            matched = _gather(keys[:, None], past[0], torch.cat(past, dim=-1))
            their_keys, *theirs = matched.split([part.shape[-1] for part in past], dim=-1)  # (B, slots, N, ...)
            likeness = 10 * ((keys * their_keys.mean(dim=1)).sum(dim=-1, keepdim=True) - 0.7)
        if self.canonical:
            if self.training and state:
                correlation = self.canonical.learn(evidence[1].flatten(0, 1), theirs[0][:, 0].flatten(0, 1))
                losses["cca"] = self.cca_weight * (1 - correlation)
            shared = self.canonical.shared(0, evidence[1]), self.canonical.shared(1, theirs[0].mean(dim=1))
            evidence += [*shared, likeness]
        if self.graph:  # one graph convolution: the nodes are the cells of all these frames, linked by their likeness
            nodes = torch.cat([keys, past[0].flatten(1, 2)], dim=1)
            evidence.append(keys.shape[-1] ** 0.5 * _gather(keys, nodes, nodes))
        if self.training and self.reconstruction_weight:
            views = cast(list[Autoencoder], self.views)
            errors = [view.error(code, features.frame) for view, code in zip(views, codes, strict=True)]
            losses["reconstruction"] = self.reconstruction_weight * torch.stack(errors).sum()

        hidden = self.evidence(to_map(torch.cat(evidence, dim=-1), *grid))
        if self.motion:
            hidden = hidden + self.motion(_relative_motion(flow))
        if self.selector:
            notes = [known_motion(cues, present[-1], theirs[-1], likeness), affinity]
            hidden = hidden + self.selector.hint(to_map(notes[0], *grid))
        if state:
            periods = keys.new_tensor([SPACING**slot for slot in range(self.slots)], dtype=torch.long)
            due = (torch.full_like(periods, state.frames) % periods == 0)[:, None, None]
            past = tuple(torch.where(due, new, old) for new, old in zip(own, past, strict=True))
        return Update(replace(features, map=features.map + self.out(hidden)), past, losses, tuple(notes))


COMPONENT = DCCAE
