"""A temporal module with a loss of its own."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from videosegmenter.models.contracts import State, Temporal, Update
from videosegmenter.models.features import Features, Shape


class Forecast(Temporal):
    """Forecast a frame's features from those of the frame before, and blend the forecast with what is seen."""

    warmup = 1
    has_loss = True

    def __init__(self, shape: Shape, history: int, *, forecast_weight: float = 0.1) -> None:
        super().__init__()
        self.forecast_weight = forecast_weight
        self.forecast = nn.Conv2d(shape.dim, shape.dim, 3, padding=1)
        self.share = nn.Parameter(torch.zeros(shape.dim, 1, 1))

    def start(self, features: Features) -> Update:
        return Update(features, (features.map,))

    def update(self, features: Features, state: State, flow: Tensor | None, needed: bool) -> Update:
        seen, forecast = features.map, self.forecast(state.memory[0])
        losses = {"forecast": self.forecast_weight * F.mse_loss(forecast, seen)} if self.training else {}
        return Update(replace(features, map=seen + self.share * (forecast - seen)), (seen,), losses)
