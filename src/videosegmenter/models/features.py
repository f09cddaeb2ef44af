"""What an encoder hands to temporal modules and decoders."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Shape:
    """The layout of one feature map: its channels, the pixels to a cell, and the finer or earlier maps beside it."""

    dim: int
    stride: int
    skips: tuple["Shape", ...] = ()

    @property
    def heads(self) -> int:
        """Attention heads for this width. Every ViT size has 64 channels to a head."""
        return self.dim // 64 if self.dim % 64 == 0 else 1


@dataclass(frozen=True)
class Features:
    """One batch of encoded frames."""

    frame: Tensor  # (B, 3, H, W), normalised and padded to whole cells
    map: Tensor  # (B, D, h, w)
    prefix: Tensor | None = None  # (B, P, D), a ViT's class token
    skips: tuple[Tensor, ...] = ()  # (B, D_i, h_i, w_i), earliest first

    @property
    def patches(self) -> Tensor:
        """The map as tokens (B, h*w, D)."""
        return self.map.flatten(2).mT

    @property
    def tokens(self) -> Tensor:
        """Prefix and patch tokens (B, P + h*w, D)."""
        return self.patches if self.prefix is None else torch.cat([self.prefix, self.patches], dim=1)

    def with_tokens(self, tokens: Tensor) -> Self:
        """Replace the prefix and the map by tokens laid out as `self.tokens`."""
        count = 0 if self.prefix is None else self.prefix.shape[1]
        prefix = tokens[:, :count] if count else None
        return replace(self, prefix=prefix, map=to_map(tokens[:, count:], self.map.shape[2], self.map.shape[3]))

    def split(self, size: int) -> list[Self]:
        """Cut the batch into consecutive parts of `size` frames."""
        maps = self.map.split(size)
        prefixes = [None] * len(maps) if self.prefix is None else self.prefix.split(size)
        parts = zip(self.frame.split(size), maps, prefixes, *(skip.split(size) for skip in self.skips), strict=True)
        return [type(self)(frame, map_, prefix, tuple(skips)) for frame, map_, prefix, *skips in parts]


def to_map(tokens: Tensor, height: int, width: int) -> Tensor:
    """View tokens (B, h*w, D) as a map (B, D, h, w), channels last in memory."""
    return tokens.unflatten(1, (height, width)).permute(0, 3, 1, 2)
