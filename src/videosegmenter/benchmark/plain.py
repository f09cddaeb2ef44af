"""Segmenter and VideoSegmenter as their equations read: with no shortcut, and sharing no code with `models`.

The benchmark times the package against this, and the tests hold the package to its answers.
"""

from collections.abc import Mapping, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

Weights = Mapping[str, Tensor]
Size = Sequence[int]


def dense(w: Weights, name: str, x: Tensor) -> Tensor:
    """Apply a linear layer."""
    return F.linear(x, w[f"{name}.weight"], w[f"{name}.bias"])


def norm(w: Weights, name: str, x: Tensor) -> Tensor:
    """Apply a LayerNorm."""
    return F.layer_norm(x, x.shape[-1:], w[f"{name}.weight"], w[f"{name}.bias"], 1e-5)


def blocks(w: Weights, stack: str, x: Tensor) -> Tensor:
    """Apply every transformer block of a stack to all tokens."""
    layer = 0
    while f"{stack}.{layer}.norm1.weight" in w:
        name = f"{stack}.{layer}"
        q, k, v = dense(w, f"{name}.attn.qkv", norm(w, f"{name}.norm1", x)).chunk(3, -1)
        heads = zip(q.split(64, -1), k.split(64, -1), v.split(64, -1), strict=True)
        x = x + dense(w, f"{name}.attn.proj", torch.cat([(a @ b.mT / 8).softmax(-1) @ c for a, b, c in heads], -1))
        x = x + dense(w, f"{name}.mlp.fc2", F.gelu(dense(w, f"{name}.mlp.fc1", norm(w, f"{name}.norm2", x))))
        layer += 1
    return x


def padded(size: Size, patch: int) -> list[int]:
    """Round a size up to whole patches."""
    return [side + -side % patch for side in size]


def encode(w: Weights, frame: Tensor, crop: Size) -> Tensor:
    """Map RGB frames (B, 3, H, W) to tokens (B, 1 + N, D)."""
    kernel = w["encoder.patch_embed.proj.weight"]
    patch = kernel.shape[-1]
    height, width = padded(frame.shape[2:], patch)
    image = F.pad(frame / 127.5 - 1, (0, width - frame.shape[3], 0, height - frame.shape[2]))
    tokens = F.unfold(image, patch, stride=patch).mT @ kernel.flatten(1).T + w["encoder.patch_embed.proj.bias"]
    grid = w["encoder.pos_embed"][:, 1:].mT.unflatten(2, (crop[0] // patch, crop[1] // patch))
    tokens = tokens + F.interpolate(grid, (height // patch, width // patch), mode="bilinear").flatten(2).mT
    first = (w["encoder.cls_token"] + w["encoder.pos_embed"][:, :1]).expand(len(frame), -1, -1)
    return norm(w, "encoder.norm", blocks(w, "encoder.blocks", torch.cat([first, tokens], 1)))


def decode(w: Weights, tokens: Tensor, size: Size) -> Tensor:
    """Map tokens to logits (B, K, H, W)."""
    patch, tokens = w["encoder.patch_embed.proj.weight"].shape[-1], tokens[:, 1:]
    if "decoder.head.weight" in w:
        scores = dense(w, "decoder.head", tokens)
    else:
        x = torch.cat([dense(w, "decoder.proj_dec", tokens), w["decoder.cls_emb"].expand(len(tokens), -1, -1)], 1)
        x = norm(w, "decoder.decoder_norm", blocks(w, "decoder.blocks", x))
        a, b = x[:, : tokens.shape[1]] @ w["decoder.proj_patch"], x[:, tokens.shape[1] :] @ w["decoder.proj_classes"]
        scores = norm(w, "decoder.mask_norm", F.cosine_similarity(a[:, :, None], b[:, None], dim=-1))
    height, width = padded(size, patch)
    scores = scores.mT.unflatten(2, (height // patch, width // patch))
    return F.interpolate(scores, (height, width), mode="bilinear")[..., : size[0], : size[1]]


def segmenter(w: Weights, frame: Tensor, crop: Size) -> Tensor:
    """Map frames to logits."""
    return decode(w, encode(w, frame, crop), frame.shape[2:])


def sliding_windows(w: Weights, frame: Tensor, window: int, stride: int) -> Tensor:
    """Map one frame (1, 3, H, W) to its mask, by the mean logits of overlapping windows."""
    tops, lefts = ([*range(0, side - window, stride), side - window] for side in frame.shape[2:])
    regions = [(..., slice(y, y + window), slice(x, x + window)) for y in tops for x in lefts]
    windows = [segmenter(w, frame[region], (window, window)) for region in regions]
    total, count = frame.new_zeros(*windows[0].shape[:2], *frame.shape[2:]), frame.new_zeros(frame.shape[2:])
    for region, logits in zip(regions, windows, strict=True):
        total[region] += logits
        count[region] += 1
    return (total / count).softmax(1).argmax(1)[0]


def predict_and_correct(w: Weights, past: Sequence[Tensor], observed: Tensor) -> tuple[Tensor, Tensor]:
    """Return a frame's predicted and corrected tokens, from those of earlier frames and its own."""
    time, slot, count = w["temporal.time_embed"], w["temporal.slot_embed"], observed.shape[1]
    timed = [tokens + time[age] for age, tokens in enumerate(past[-len(time) :])]
    predicted = blocks(w, "temporal.predictor", torch.cat(timed, 1))[:, -count:]
    pair = torch.cat([predicted + slot[0], observed + slot[1]], 1)
    return predicted, blocks(w, "temporal.corrector", pair)[:, count:]


def videosegmenter(w: Weights, clip: Tensor, crop: Size) -> tuple[Tensor, Tensor]:
    """Return the logits of every frame, and the mean squared error of the predictions."""
    observed = [encode(w, frame, crop) for frame in clip.unbind(1)]
    corrected, errors = [observed[0]], []
    for t in range(1, len(observed)):
        predicted, tokens = predict_and_correct(w, observed[:t], observed[t])
        errors.append((predicted - observed[t]).square().mean())
        corrected.append(tokens)
    logits = [decode(w, tokens, clip.shape[3:]) for tokens in corrected]
    return torch.stack(logits, 1), torch.stack(errors).mean()
