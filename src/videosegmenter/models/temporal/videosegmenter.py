"""VideoSegmenter's predictor and corrector."""

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat
from torch import Tensor, nn

from videosegmenter.models.contracts import State, Temporal, Update
from videosegmenter.models.features import Features, Shape
from videosegmenter.models.transformer import Layers, Rate, Stack


class PredictorCorrector(Temporal):
    """Predict a frame's tokens from those of the last `history` frames, then fuse prediction and observation.

    Memory holds encoder tokens (B, history, M, D), newest last; nothing computed here is fed back. Both stacks start
    as the identity, so the untrained model is the frame model, and its first prediction is the previous frame.
    """

    def __init__(
        self,
        shape: Shape,
        history: int,
        *,
        predictor_layers: Layers = 6,
        corrector_layers: Layers = 3,
        mse_weight: NonNegativeFloat = 0.001,
        temporal_dropout: Rate = 0.0,
        temporal_drop_path: Rate = 0.1,
    ) -> None:
        super().__init__()
        self.warmup, self.mse_weight, self.has_loss = history, mse_weight, mse_weight > 0
        self.time_embed = nn.Parameter(0.02 * torch.randn(history, 1, shape.dim))
        self.slot_embed = nn.Parameter(torch.zeros(2, 1, shape.dim))
        self.predictor = Stack(predictor_layers, shape.dim, shape.heads, temporal_dropout, temporal_drop_path)
        self.corrector = Stack(corrector_layers, shape.dim, shape.heads, temporal_dropout, temporal_drop_path)
        self.predictor.start_as_identity()
        self.corrector.start_as_identity()

    def predict(self, past: Tensor) -> Tensor:
        """Map past tokens (B, L, M, D), oldest first, to the next frame's (B, M, D)."""
        return self.predictor((past + self.time_embed[: past.shape[1]]).flatten(1, 2), keep=past.shape[2])

    def correct(self, predicted: Tensor, observed: Tensor) -> Tensor:
        """Fuse two sets of tokens (B, M, D), and keep the observed half."""
        pair = torch.stack([predicted, observed], dim=1) + self.slot_embed  # (B, 2, M, D)
        return self.corrector(pair.flatten(1, 2), keep=observed.shape[1])

    def start(self, features: Features) -> Update:
        return Update(features, (features.tokens[:, None].expand(-1, self.warmup, -1, -1),))

    def update(self, features: Features, state: State, flow: Tensor | None, needed: bool) -> Update:
        (past,), observed = state.memory, features.tokens
        memory = (torch.cat([past[:, 1:], observed[:, None]], dim=1),)
        supervised = self.training and self.has_loss
        if not (needed or supervised):
            return Update(features, memory)
        predicted = self.predict(past[:, self.warmup - torch.sym_min(state.frames, self.warmup) :])
        losses = {"mse": self.mse_weight * F.mse_loss(predicted, observed.detach())} if supervised else {}
        if needed:
            features = features.with_tokens(self.correct(predicted, observed))
        return Update(features, memory, losses)


COMPONENT = PredictorCorrector
