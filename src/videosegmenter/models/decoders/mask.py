"""Segmenter's mask transformer."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from videosegmenter.models.contracts import Decoder
from videosegmenter.models.features import Features, Shape, to_map
from videosegmenter.models.transformer import Layers, Linear, Rate, Stack


class MaskDecoder(Decoder):
    """Refine patches and class embeddings together, and score each pair by its cosine.

    The official decoder ends in a LayerNorm across classes. With two classes that is nearly a sign function, which
    passes no gradient, so unless `mask_norm` says otherwise a fixed scale takes its place there.
    """

    COSINE_SCALE = 10.0
    FIRST_GAIN = 3.0  # of the LayerNorm; from the official 1, a short run gives up its rare classes for confidence

    def __init__(
        self,
        shape: Shape,
        num_classes: int,
        *,
        decoder_layers: Layers = 2,
        decoder_dropout: Rate = 0.1,
        mask_norm: bool | None = None,
    ) -> None:
        super().__init__()
        dim, self.stride = shape.dim, shape.stride
        self.proj_dec = Linear(dim, dim)
        self.cls_emb = nn.Parameter(0.02 * torch.randn(1, num_classes, dim))
        self.blocks = Stack(decoder_layers, dim, shape.heads, decoder_dropout)
        self.decoder_norm = nn.LayerNorm(dim)
        self.proj_patch = nn.Parameter(dim**-0.5 * torch.randn(dim, dim))
        self.proj_classes = nn.Parameter(dim**-0.5 * torch.randn(dim, dim))
        normalise = num_classes > 2 if mask_norm is None else mask_norm
        self.mask_norm = nn.LayerNorm(num_classes) if normalise else None
        if self.mask_norm:
            nn.init.constant_(self.mask_norm.weight, self.FIRST_GAIN)

    def forward(self, features: Features) -> Tensor:
        """Return scores (B, K, h, w)."""
        patches, count = self.proj_dec(features.patches), self.cls_emb.shape[1]
        x = torch.cat([patches, self.cls_emb.expand(patches.shape[0], -1, -1)], dim=1)  # (B, h*w + K, D)
        x = self.decoder_norm(self.blocks(x))
        patches = F.normalize(x[:, :-count] @ self.proj_patch, dim=-1)
        classes = F.normalize(x[:, -count:] @ self.proj_classes, dim=-1)
        cosines = (patches @ classes.mT).to(self.cls_emb.dtype)  # (B, h*w, K)
        scores = cosines * self.COSINE_SCALE if self.mask_norm is None else self.mask_norm(cosines)
        return to_map(scores, *features.map.shape[2:])


COMPONENT = MaskDecoder
