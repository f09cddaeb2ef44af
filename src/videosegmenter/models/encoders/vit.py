"""The Vision Transformer, as the official Segmenter runs it, with timm's weights."""

from collections import OrderedDict
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import NonNegativeInt
from torch import Tensor, nn

from videosegmenter.errors import UserError
from videosegmenter.models.contracts import Encoder
from videosegmenter.models.features import Features, Shape, to_map
from videosegmenter.models.transformer import Layers, Rate, Stack

Size = Literal["micro", "tiny", "small", "base", "large"]
Patch = Literal[8, 14, 16, 18, 20, 24, 32]

# Width and depth. `micro` is for the toy data, and has no pretrained weights.
SIZES = {"micro": (64, 2), "tiny": (192, 12), "small": (384, 12), "base": (768, 12), "large": (1024, 24)}
IMAGENET: dict[str | None, int] = {"imagenet": 384, "imagenet-224": 224}  # the image size of their last training
PATCH_8_WEIGHTS = {"small": "vit_small_patch8_224.dino", "base": "vit_base_patch8_224.augreg2_in21k_ft_in1k"}


def imagenet_weights(size: str, patch: int, resolution: int) -> str | None:
    """Name the timm weights for a size. Where there are none of that patch size, those of patch 16 are resampled."""
    if size == "micro":
        return None
    if patch == 8 and size in PATCH_8_WEIGHTS:
        return PATCH_8_WEIGHTS[size]
    return f"vit_{size}_patch16_{resolution}.augreg_in21k_ft_in1k"


def resize_positions(positions: Tensor, old: tuple[int, int], new: tuple[int, int], mode: str = "bilinear") -> Tensor:
    """Resize the grid part of position embeddings (1, P + h*w, D), and keep the P prefix rows."""
    if not torch.compiler.is_exporting() and old == new:
        return positions
    prefix = positions.shape[1] - old[0] * old[1]
    grid = F.interpolate(to_map(positions[:, prefix:], *old), new, mode=mode)
    return torch.cat([positions[:, :prefix], grid.flatten(2).mT], dim=1)


class ViT(Encoder):
    """Patch embedding, class token, learned positions, blocks and a final LayerNorm.

    `weights` is a key of `IMAGENET`, a timm model name or null; `layers` keeps only the first blocks;
    `frozen_layers` are not trained, nor are the embeddings before them; `distilled` adds DeiT's second prefix token.
    """

    eps = 1e-5  # Segmenter's, where timm has 1e-6
    layer_scale = False

    def __init__(
        self,
        crop: tuple[int, int],
        *,
        size: Size = "tiny",
        patch: Patch = 16,
        weights: str | None = "imagenet",
        layers: Layers | None = None,
        frozen_layers: NonNegativeInt = 0,
        distilled: bool = False,
        dropout: Rate = 0.0,
        drop_path: Rate = 0.1,
    ) -> None:
        super().__init__()
        dim, depth = SIZES[size]
        depth = layers or depth
        self.weights = imagenet_weights(size, patch, IMAGENET[weights]) if weights in IMAGENET else weights
        self.shape = Shape(dim, patch, skips=(Shape(dim, patch),))
        self.grid = (-(-crop[0] // patch), -(-crop[1] // patch))
        self.patch_embed = nn.Sequential(OrderedDict(proj=nn.Conv2d(3, dim, patch, stride=patch)))
        self.cls_token = nn.Parameter(0.02 * torch.randn(1, 1, dim))
        self.dist_token = nn.Parameter(0.02 * torch.randn(1, 1, dim)) if distilled else None
        self.pos_embed = nn.Parameter(0.02 * torch.randn(1, 1 + distilled + self.grid[0] * self.grid[1], dim))
        self.dropout = nn.Dropout(dropout)
        self.blocks = Stack(depth, dim, self.shape.heads, dropout, drop_path, self.eps, self.layer_scale)
        self.norm = nn.LayerNorm(dim, self.eps)
        if frozen_layers:
            self.requires_grad_(False)
            for part in (*list(self.blocks)[frozen_layers:], self.norm):
                part.requires_grad_(True)

    def forward(self, frame: Tensor) -> Features:
        """Encode frames (B, 3, H, W). The one skip is the output of the middle block."""
        patches = self.patch_embed(frame)  # (B, D, h, w)
        grid = patches.shape[2], patches.shape[3]
        prefix = [t.expand(frame.shape[0], -1, -1) for t in (self.cls_token, self.dist_token) if t is not None]
        x = torch.cat([*prefix, patches.flatten(2).mT], dim=1)  # (B, P + h*w, D)
        x = middle = self.dropout(x + resize_positions(self.pos_embed, self.grid, grid))
        for layer in range(len(self.blocks)):
            x = self.blocks.run(layer, x)
            if layer + 1 == len(self.blocks) // 2:
                middle = x
        x, count = self.norm(x), len(prefix)
        return Features(frame, to_map(x[:, count:], *grid), x[:, :count], (to_map(middle[:, count:], *grid),))

    def adopt(self, pretrained: nn.Module) -> None:
        from timm.layers import resample_patch_embed

        theirs, ours = pretrained.state_dict(), self.state_dict()
        if not ours.keys() <= theirs.keys() or any(
            theirs[key].shape[index] != ours[key].shape[index]
            for key, index in (("cls_token", -1), ("blocks.0.mlp.fc1.weight", 0))
        ):
            raise UserError(
                f"model.weights: '{self.weights}' is not a ViT of this size. Name weights that match model.size."
            )
        if ("blocks.0.ls1.gamma" in theirs) != self.layer_scale:
            raise UserError(
                f"model.weights: '{self.weights}' has LayerScale. Use it with model.encoder dinov2 or timm."
            )
        side = int((theirs["pos_embed"].shape[1] - 1) ** 0.5)
        theirs["pos_embed"] = resize_positions(theirs["pos_embed"], (side, side), self.grid, "bicubic")
        kernel = "patch_embed.proj.weight"
        theirs[kernel] = resample_patch_embed(theirs[kernel], [self.shape.stride] * 2)
        if theirs["pos_embed"].shape != ours["pos_embed"].shape:
            raise UserError(
                f"model.weights: '{self.weights}' has other prefix tokens. For DeiT, set model.distilled to match."
            )
        self.load_state_dict({key: theirs[key] for key in ours})


COMPONENT = ViT
