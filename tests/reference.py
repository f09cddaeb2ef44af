"""Segmenter and VideoSegmenter as their equations read: with no shortcut, and sharing no code with the package."""

import torch
import torch.nn.functional as F


def dense(w, name, x):
    return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]


def norm(w, name, x):
    centred = x - x.mean(-1, keepdim=True)
    return centred / (centred.square().mean(-1, keepdim=True) + 1e-5).sqrt() * w[f"{name}.weight"] + w[f"{name}.bias"]


def blocks(w, stack, x):
    layer = 0
    while f"{stack}.{layer}.norm1.weight" in w:
        name = f"{stack}.{layer}"
        q, k, v = dense(w, f"{name}.attn.qkv", norm(w, f"{name}.norm1", x)).chunk(3, -1)
        heads = zip(q.split(64, -1), k.split(64, -1), v.split(64, -1), strict=True)
        x = x + dense(w, f"{name}.attn.proj", torch.cat([(a @ b.mT / 8).softmax(-1) @ c for a, b, c in heads], -1))
        x = x + dense(w, f"{name}.mlp.fc2", F.gelu(dense(w, f"{name}.mlp.fc1", norm(w, f"{name}.norm2", x))))
        layer += 1
    return x


def padded(size, patch):
    return [side + -side % patch for side in size]


def encode(w, frame, crop):
    kernel = w["encoder.patch_embed.proj.weight"]
    patch = kernel.shape[-1]
    height, width = padded(frame.shape[2:], patch)
    image = F.pad(frame / 127.5 - 1, (0, width - frame.shape[3], 0, height - frame.shape[2]))
    tokens = F.unfold(image, patch, stride=patch).mT @ kernel.flatten(1).T + w["encoder.patch_embed.proj.bias"]
    grid = w["encoder.pos_embed"][:, 1:].mT.unflatten(2, (crop[0] // patch, crop[1] // patch))
    tokens = tokens + F.interpolate(grid, (height // patch, width // patch), mode="bilinear").flatten(2).mT
    first = (w["encoder.cls_token"] + w["encoder.pos_embed"][:, :1]).expand(len(frame), -1, -1)
    return norm(w, "encoder.norm", blocks(w, "encoder.blocks", torch.cat([first, tokens], 1)))


def decode(w, tokens, size):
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


def segmenter(w, frame, crop):
    return decode(w, encode(w, frame, crop), frame.shape[2:])


def videosegmenter(w, clip, crop):
    """Return the logits of every frame, and the mean squared error of the predictions."""
    observed = [encode(w, frame, crop) for frame in clip.unbind(1)]
    time, slot, count = w["temporal.time_embed"], w["temporal.slot_embed"], observed[0].shape[1]
    corrected, errors = [observed[0]], []
    for t in range(1, len(observed)):
        past = [tokens + time[age] for age, tokens in enumerate(observed[max(t - len(time), 0) : t])]
        predicted = blocks(w, "temporal.predictor", torch.cat(past, 1))[:, -count:]
        errors.append((predicted - observed[t]).square().mean())
        pair = torch.cat([predicted + slot[0], observed[t] + slot[1]], 1)
        corrected.append(blocks(w, "temporal.corrector", pair)[:, count:])
    return torch.stack([decode(w, tokens, clip.shape[3:]) for tokens in corrected], 1), sum(errors) / len(errors)
