"""Segmentation losses. Each is a mean over clips, so the gradient does not depend on how a batch is split."""

import torch
import torch.nn.functional as F
from torch import Tensor

from videosegmenter.data.labels import BACKGROUND, DISTRACTOR, OBJECT, VOID


def segmentation_losses(logits: list[Tensor], labels: Tensor, iou_weight: float) -> dict[str, Tensor]:
    """Compare the logits (B, K, H, W) of L frames with labels (B, L, H, W). A clip that is all void adds nothing."""
    joined = torch.stack(logits, dim=2) if len(logits) > 1 else logits[0]  # a stack of one would be a large copy
    log_p = F.log_softmax(joined.flatten(2), dim=1)  # (B, K, pixels)
    valid = (labels != VOID).flatten(1)
    truth, weight = (labels.flatten(1) * valid).long(), valid.to(log_p.dtype)
    right = log_p.gather(1, truth[:, None])[:, 0]  # (B, pixels)
    losses = {"cross_entropy": (-(right * weight).sum(1) / weight.sum(1).clamp(min=1)).mean()}
    if iou_weight:
        zeros = log_p.new_zeros(log_p.shape[:2])
        hits, true = (zeros.scatter_add(1, truth, part) for part in (right.exp() * weight, weight))  # (B, K)
        predicted = (log_p.exp() * weight[:, None]).sum(2)
        missed = (1 - hits / (true + predicted - hits).clamp(min=1)) * (true > 0)
        losses["iou"] = iou_weight * (missed.sum(1) / (true > 0).sum(1).clamp(min=1)).mean()
    return losses


def selection_losses(logits: list[Tensor], labels: Tensor, iou_weight: float) -> dict[str, Tensor]:
    """Score a selector's logits (B, 4, H, W). A distractor is background to it, and an object to the decoder."""
    pasted = labels == DISTRACTOR
    answer = segmentation_losses([each[:, :2] for each in logits], labels.masked_fill(pasted, BACKGROUND), iou_weight)
    objects = segmentation_losses([each[:, 2:] for each in logits], labels.masked_fill(pasted, OBJECT), iou_weight)
    return answer | {"objects": torch.stack(list(objects.values())).sum()}
