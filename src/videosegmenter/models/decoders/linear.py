"""Segmenter's linear decoder."""

from torch import Tensor

from videosegmenter.models.contracts import Decoder
from videosegmenter.models.features import Features, Shape, to_map
from videosegmenter.models.transformer import Linear


class LinearDecoder(Decoder):
    """Score every class at every patch with one shared linear map."""

    def __init__(self, shape: Shape, num_classes: int) -> None:
        super().__init__()
        self.stride = shape.stride
        self.head = Linear(shape.dim, num_classes)

    def forward(self, features: Features) -> Tensor:
        """Return scores (B, K, h, w)."""
        return to_map(self.head(features.patches), *features.map.shape[2:])


COMPONENT = LinearDecoder
