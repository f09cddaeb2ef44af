"""The pre-norm transformer block that the encoder, the mask decoder, the predictor and the corrector share.

Parameter names are those of timm's ViT and of the official Segmenter, so that their weights load as they are.
"""

from collections import OrderedDict
from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from videosegmenter.models.kernels import attention, linear

Layers = Annotated[int, Field(ge=1, le=64)]
Rate = Annotated[float, Field(ge=0, lt=1)]


class Linear(nn.Linear):
    """`nn.Linear` with a ViT's initialisation."""

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=0.02)
        nn.init.zeros_(self.bias)

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


class Attention(nn.Module):
    """Multi-head self-attention that can answer for the last tokens alone."""

    def __init__(self, dim: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, dropout
        self.qkv = Linear(dim, 3 * dim)
        self.proj = Linear(dim, dim)

    def forward(self, x: Tensor, keep: int | None) -> Tensor:
        """Let the last `keep` tokens (all, if None) of x (B, N, D) attend to all N."""
        if keep is None:
            q, k, v = self.qkv(x).chunk(3, dim=-1)
        else:
            dim, weight, bias = x.shape[-1], self.qkv.weight, self.qkv.bias
            q = linear(x[:, -keep:], weight[:dim], bias[:dim])
            k, v = linear(x, weight[dim:], bias[dim:]).chunk(2, dim=-1)
        q, k, v = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in (q, k, v))  # (B, heads, N, d)
        x = attention(q, k, v, self.dropout if self.training else 0.0)
        return F.dropout(self.proj(x.transpose(1, 2).flatten(2)), self.dropout, self.training)


class LayerScale(nn.Module):
    """A learned factor for each channel."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.gamma = nn.Parameter(torch.ones(dim))

    def forward(self, x: Tensor) -> Tensor:
        return x * self.gamma


class Block(nn.Module):
    """Attention and an MLP, each on a residual branch with stochastic depth."""

    def __init__(self, dim: int, heads: int, dropout: float, drop_path: float, eps: float, layer_scale: bool) -> None:
        super().__init__()
        self.drop_path = drop_path
        self.norm1, self.norm2 = nn.LayerNorm(dim, eps), nn.LayerNorm(dim, eps)
        self.ls1, self.ls2 = (LayerScale(dim) if layer_scale else nn.Identity() for _ in range(2))
        self.attn = Attention(dim, heads, dropout)
        self.mlp = nn.Sequential(
            OrderedDict(
                fc1=Linear(dim, 4 * dim),
                act=nn.GELU(),
                drop1=nn.Dropout(dropout),
                fc2=Linear(4 * dim, dim),
                drop2=nn.Dropout(dropout),
            )
        )

    def _add(self, x: Tensor, branch: Tensor) -> Tensor:
        if not (self.training and self.drop_path):
            return x + branch
        survive = 1 - self.drop_path
        return torch.addcmul(x, branch, x.new_empty(x.shape[0], 1, 1).bernoulli_(survive).div_(survive))

    def forward(self, x: Tensor, keep: int | None = None) -> Tensor:
        """Map tokens (B, N, D) to the last `keep` of their outputs."""
        x = self._add(x if keep is None else x[:, -keep:], self.ls1(self.attn(self.norm1(x), keep)))
        return self._add(x, self.ls2(self.mlp(self.norm2(x))))


class Stack(nn.ModuleList):
    """Blocks in a row, with stochastic depth that rises from 0 in the first to `drop_path` in the last."""

    checkpointing = False  # recompute activations in the backward pass

    def __init__(
        self,
        layers: int,
        dim: int,
        heads: int,
        dropout: float = 0.0,
        drop_path: float = 0.0,
        eps: float = 1e-5,
        layer_scale: bool = False,
    ) -> None:
        rates = (drop_path * i / max(layers - 1, 1) for i in range(layers))
        super().__init__(Block(dim, heads, dropout, rate, eps, layer_scale) for rate in rates)

    def start_as_identity(self) -> None:
        """Zero the output of every residual branch."""
        for name, parameter in self.named_parameters():
            if ".proj." in name or ".fc2." in name:
                nn.init.zeros_(parameter)

    def run(self, layer: int, x: Tensor, keep: int | None = None) -> Tensor:
        """Apply one block."""
        if self.checkpointing and torch.is_grad_enabled():
            return checkpoint(self[layer], x, keep, use_reentrant=False)
        return self[layer](x, keep)

    def forward(self, x: Tensor, keep: int | None = None) -> Tensor:
        """Map tokens (B, N, D) to the last `keep` of their outputs; the last block computes no others."""
        for layer in range(len(self) - 1):
            x = self.run(layer, x)
        return self.run(len(self) - 1, x, keep)
