"""The moving average of class probabilities: the control that a learned temporal module has to beat."""

from dataclasses import replace

from torch import Tensor

from videosegmenter.models.contracts import State, Temporal, Update
from videosegmenter.models.features import Features, Shape
from videosegmenter.models.maps import shrink_flow, warp
from videosegmenter.models.transformer import Rate


class MovingAverage(Temporal):
    """The past has the weight `smoothing`. If `warped`, it is first moved along the optical flow."""

    on_scores = recurrent = True
    warmup = 4

    def __init__(self, shape: Shape, history: int, *, smoothing: Rate = 0.5, warped: bool = True) -> None:
        super().__init__()
        self.smoothing, self.needs_flow = smoothing, warped

    def start(self, features: Features) -> Update:
        return Update(features, (features.map.float().softmax(dim=1),))

    def update(self, features: Features, state: State, flow: Tensor | None, needed: bool) -> Update:
        (past,) = state.memory
        if flow is not None and self.needs_flow:
            past = warp(past, shrink_flow(flow, flow.shape[2] // past.shape[2]))
        mean = features.map.float().softmax(dim=1).lerp(past, self.smoothing)
        return Update(replace(features, map=mean.clamp(min=1e-8).log()), (mean,))


COMPONENT = MovingAverage
