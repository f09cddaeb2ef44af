"""A fully convolutional decoder that draws at half the frame's resolution."""

from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn

from videosegmenter.models.contracts import Decoder
from videosegmenter.models.features import Features, Shape
from videosegmenter.models.maps import Pointwise, conv3, unfold_cells

DecoderWidth = Annotated[int, Field(ge=8, le=2048)]
DetailWidth = Annotated[int, Field(ge=4, le=256)]


class FineDecoder(Decoder):
    """Each cell of the encoder's map draws its own pixels, and a thin branch on the frame moves them onto its edges.

    Skips as coarse as the map are read with it, and finer ones join the thin branch.
    """

    stride = 2

    def __init__(
        self,
        shape: Shape,
        num_classes: int,
        *,
        decoder_width: DecoderWidth = 192,
        detail_width: DetailWidth = 32,
    ) -> None:
        super().__init__()
        self.cell = shape.stride // self.stride
        self.is_coarse = [each.stride == shape.stride for each in (shape, *shape.skips)]
        self.inputs = nn.ModuleList(
            Pointwise(each.dim, decoder_width if coarse else detail_width, normalise=True)
            for each, coarse in zip((shape, *shape.skips), self.is_coarse, strict=True)
        )
        self.context = conv3(decoder_width, decoder_width)
        self.smooth = Pointwise(decoder_width, detail_width)
        self.pixels = Pointwise(decoder_width, detail_width * self.cell**2)
        self.edges = nn.Conv2d(3, detail_width, 4, stride=2, padding=1)
        self.fuse = nn.Sequential(nn.ReLU(), conv3(detail_width, detail_width), nn.ReLU())
        self.head = Pointwise(detail_width, num_classes)

    def draw(self, features: Features) -> Tensor:
        """Return the map (B, `detail_width`, H/2, W/2) that the scores are read from."""
        maps = [read(each) for read, each in zip(self.inputs, (features.map, *features.skips), strict=True)]
        cells = torch.stack([each for each, coarse in zip(maps, self.is_coarse, strict=True) if coarse]).sum(dim=0)
        cells = F.gelu(cells + self.context(F.gelu(cells)))
        detail = unfold_cells(self.pixels(cells), self.cell)
        detail = detail + self.edges(features.frame.contiguous(memory_format=torch.channels_last))
        for each in (self.smooth(cells), *(m for m, coarse in zip(maps, self.is_coarse, strict=True) if not coarse)):
            detail = detail + F.interpolate(each, detail.shape[2:], mode="bilinear")
        return detail + self.fuse(detail)

    def forward(self, features: Features) -> Tensor:
        """Return scores (B, K, H/2, W/2)."""
        return self.head(self.draw(features))


COMPONENT = FineDecoder
