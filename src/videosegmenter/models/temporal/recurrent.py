"""StreamSegmenter's learned predictor and corrector, on class probabilities."""

from dataclasses import replace
from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn

from videosegmenter.models.contracts import State, Temporal, Update
from videosegmenter.models.features import Features, Shape
from videosegmenter.models.maps import Pointwise, conv3, shrink_flow, warp

CUES = 8
SHARPNESS = 3  # the consistency loss is on near-hard labels, or else less confidence would satisfy it


def _distance(first: Tensor, second: Tensor) -> Tensor:
    return (first - second).abs().sum(dim=1, keepdim=True)


def _sharp(probabilities: Tensor) -> Tensor:
    return F.normalize(probabilities**SHARPNESS, p=1, dim=1)


class Recurrent(Temporal):
    """The predictor moves the last answer along the flow. The corrector mixes it with what is seen now.

    At each place, a gate weighs the moved and the unmoved past against the observation. It is told how well the flow
    explains the new picture, so that it can let go at occlusions. Both weights start at zero: the frame model.
    """

    on_scores = recurrent = needs_flow = True
    warmup = 4

    def __init__(
        self,
        shape: Shape,
        history: int,
        *,
        gate_width: Annotated[int, Field(ge=1, le=256)] = 16,
        consistency_weight: NonNegativeFloat = 1.0,
    ) -> None:
        super().__init__()
        self.stride, self.consistency_weight, self.has_loss = shape.stride, consistency_weight, consistency_weight > 0
        self.cues = Pointwise(CUES + 2 * shape.dim, gate_width)
        self.gate = nn.Sequential(nn.ReLU(), conv3(gate_width, gate_width), nn.ReLU(), Pointwise(gate_width, 2))
        self.trust = nn.Parameter(torch.zeros(2, 1, 1))

    def _observe(self, features: Features) -> tuple[Tensor, Tensor]:
        """Return the frame model's probabilities, and the frame at their size."""
        return features.map.float().softmax(dim=1), F.avg_pool2d(features.frame, self.stride)

    def start(self, features: Features) -> Update:
        return Update(features, self._observe(features))

    def update(self, features: Features, state: State, flow: Tensor | None, needed: bool) -> Update:
        assert flow is not None
        (seen, image), (past, earlier), flow = self._observe(features), state.memory, shrink_flow(flow, self.stride)
        moved = warp(past, flow)
        pairs = (image, warp(earlier, flow)), (image, earlier), (seen, moved), (seen, past), (moved, past)
        cues = [_distance(*pair) for pair in pairs] + [each.amax(dim=1, keepdim=True) for each in (seen, moved)]
        cues += [flow.abs().sum(dim=1, keepdim=True).log1p(), seen, moved]
        gate = self.gate(self.cues(torch.cat(cues, dim=1).detach())).float()
        trust = torch.where(self.trust < 0, -self.trust, self.trust)  # `abs` has no gradient at zero
        of_moved, of_past = (10 * trust * gate.sigmoid()).split(1, dim=1)
        mixed = (seen + of_moved * moved + of_past * past) / (1 + of_moved + of_past)
        losses = {}
        if self.training and self.has_loss:
            losses["consistency"] = self.consistency_weight * _distance(_sharp(mixed), _sharp(past)).mean() / 2
        return Update(replace(features, map=mixed.clamp(min=1e-8).log()), (mixed, image), losses)


COMPONENT = Recurrent
