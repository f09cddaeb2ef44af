"""Matrix products and attention, by the fastest kernels that PyTorch has for the machine.

On a CPU, PyTorch sends fp32 products and fused attention to MKL, and convolutions to oneDNN. MKL leaves half of the
vector width of AMD processors unused, and all of their bf16 instructions. There, and only there, large products go
as 1x1 convolutions, and attention is built from them a block of queries at a time.
"""

import math
from collections.abc import Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

_IS_AMD = "AMD" in torch.cpu.get_capabilities().get("cpu_name", "")
AVOID_MKL = _IS_AMD and torch.backends.cpu.get_cpu_capability() == "AVX512"
SMALLEST_PRODUCT = 2**15  # values of the input
FEWEST_KEYS = 512
BLOCK = 3 * 2**20  # attention weights held at once, which fit a processor's last cache


def _rerouted(x: Tensor) -> bool:
    return AVOID_MKL and x.device.type == "cpu" and x.dtype != torch.float64 and not torch.compiler.is_compiling()


def _times_transposed(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `a @ b.T + bias` for matrices. Without the dilation, a process with one thread would not use oneDNN."""
    if a.dtype != torch.float32:
        return F.linear(a, b, bias)
    column = a.contiguous()[None, :, None].permute(0, 3, 1, 2)  # (1, D, rows, 1), channels last
    return F.conv2d(column, b.contiguous()[..., None, None], bias, dilation=2)[0, :, :, 0].T


def _transposed_times(a: Tensor, b: Tensor) -> Tensor:
    """Return `a.T @ b` for matrices."""
    if a.dtype != torch.float32:
        return a.T @ b
    return F.conv_transpose2d(b.contiguous()[None, :, :, None], a.contiguous()[..., None, None], dilation=2)[0, :, :, 0]


class _Linear(torch.autograd.Function):
    """A convolution's own gradient for its weights is several times slower than this."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _times_transposed(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), needed = ctx.saved_tensors, ctx.needs_input_grad
        return (
            _times_transposed(gradient, weight.T) if needed[0] else None,
            _transposed_times(gradient, x) if needed[1] else None,
            gradient.sum(dim=0) if needed[2] else None,
        )


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Return `F.linear(x, weight, bias)`."""
    if not _rerouted(x) or x.dtype != torch.float32 or torch.is_autocast_enabled("cpu") or x.numel() < SMALLEST_PRODUCT:
        return F.linear(x, weight, bias)
    return _Linear.apply(x.flatten(0, -2), weight, bias).unflatten(0, x.shape[:-1])


def _blocks(q: Tensor, k: Tensor) -> Iterator[tuple[tuple[int, int], slice, Tensor]]:
    """Yield a sample and head, some rows of its queries, and their scores as powers of two."""
    count = q.shape[2]
    size = -(-count // -(-count * k.shape[2] // BLOCK))
    for head in ((sample, head) for sample in range(q.shape[0]) for head in range(q.shape[1])):
        keys = k[head] * (q.shape[-1] ** -0.5 / math.log(2))
        for rows in (slice(first, first + size) for first in range(0, count, size)):
            yield head, rows, _times_transposed(q[head][rows], keys)


class _Attention(torch.autograd.Function):
    """Like fused attention, this keeps no attention weights, and computes them again for the gradient.

    The softmax is taken apart: `exp2` is three times as quick, and the division is done on the small side.
    """

    @staticmethod
    def forward(ctx: Any, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        out = q.new_empty(q.transpose(1, 2).shape).transpose(1, 2)
        peaks, totals = (q.new_empty(*q.shape[:3], 1) for _ in range(2))
        for head, rows, scores in _blocks(q, k):
            weights = scores.sub_(torch.amax(scores, -1, keepdim=True, out=peaks[head][rows])).exp2_()
            torch.sum(weights, -1, keepdim=True, out=totals[head][rows])
            out[head][rows] = _times_transposed(weights, v[head].T)
        ctx.save_for_backward(q, k, v, out.div_(totals), peaks, totals)
        return out

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        q, k, v, out, peaks, totals = ctx.saved_tensors
        gradient = gradient / totals
        scale, mean = q.shape[-1] ** -0.5, (gradient * out).sum(dim=-1, keepdim=True)
        dq, dk, dv = torch.empty_like(out), k.new_zeros(k.mT.shape), v.new_zeros(v.mT.shape)
        for head, rows, scores in _blocks(q, k):
            weights = scores.sub_(peaks[head][rows]).exp2_()
            dv[head] += _transposed_times(gradient[head][rows], weights)
            scores = _times_transposed(gradient[head][rows], v[head]).sub_(mean[head][rows]).mul_(weights)
            dq[head][rows] = _times_transposed(scores, k[head].T)
            dk[head] += _transposed_times(q[head][rows], scores)
        return dq.mul_(scale), dk.mul_(scale).mT, dv.mT


def attention(q: Tensor, k: Tensor, v: Tensor, dropout: float = 0.0) -> Tensor:
    """Return `F.scaled_dot_product_attention` of (B, heads, N, d) tensors."""
    if _rerouted(q) and not dropout:
        if k.shape[2] >= FEWEST_KEYS:
            return _Attention.apply(q, k, v)
        if q.dtype == torch.bfloat16:
            return (q * q.shape[-1] ** -0.5 @ k.mT).softmax(dim=-1) @ v
    return F.scaled_dot_product_attention(q, k, v, dropout_p=dropout)
