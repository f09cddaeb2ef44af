"""Small operations on maps (B, C, h, w), which they leave channels last in memory."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from videosegmenter.models.transformer import Linear


class Pointwise(Linear):
    """A linear map of each cell's channels, after standardising them if asked."""

    def __init__(self, inputs: int, outputs: int, normalise: bool = False) -> None:
        super().__init__(inputs, outputs)
        self.normalise = normalise
        nn.init.normal_(self.weight, std=(2 * inputs) ** -0.5)

    def forward(self, x: Tensor) -> Tensor:
        x = x.movedim(1, -1)
        return super().forward(F.layer_norm(x, x.shape[-1:]) if self.normalise else x).movedim(-1, 1)


def conv3(inputs: int, outputs: int) -> nn.Conv2d:
    """Make a 3x3 convolution that keeps a map's size."""
    return nn.Conv2d(inputs, outputs, 3, padding=1)


def unfold_cells(x: Tensor, side: int) -> Tensor:
    """Spread each cell's channels over `side` x `side` pixels: (B, side*side*C, h, w) to (B, C, h*side, w*side)."""
    cells = x.movedim(1, -1).unflatten(-1, (side, side, -1))  # (B, h, w, side, side, C)
    return cells.transpose(2, 3).flatten(3, 4).flatten(1, 2).movedim(-1, 1)


def shrink_flow(flow: Tensor, stride: int) -> Tensor:
    """Turn the flow of pixels into that of cells, in cells."""
    return F.avg_pool2d(flow, stride) / stride


def warp(x: Tensor, flow: Tensor) -> Tensor:
    """Give each cell the value of `x` at the place that `flow` (B, 2, h, w) points to, or at the nearest border."""
    height, width = x.shape[2:]
    columns = (2 * (flow[:, 0] + torch.arange(width, device=x.device)) + 1) / width - 1
    rows = (2 * (flow[:, 1] + torch.arange(height, device=x.device)[:, None]) + 1) / height - 1
    return F.grid_sample(x, torch.stack([columns, rows], dim=-1).to(x.dtype), "bilinear", "border", align_corners=False)
