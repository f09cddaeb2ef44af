"""Segmentation losses. Each is a mean over clips, so the gradient does not depend on how a batch is split."""

import torch
import torch.nn.functional as F
from torch import Tensor

from videosegmenter.data.labels import VOID


def segmentation_losses(logits: list[Tensor], labels: Tensor, iou_weight: float) -> dict[str, Tensor]:
    """Compare the logits (B, K, H, W) of L frames with labels (B, L, H, W). A clip that is all void adds nothing."""
    scores = torch.stack([frame.permute(0, 2, 3, 1) for frame in logits], dim=1).flatten(1, 3)  # (B, pixels, K)
    valid = (labels != VOID).flatten(1)
    truth = (labels.flatten(1) * valid).long()
    log_p = F.log_softmax(scores, dim=-1)
    right = log_p.gather(-1, truth[..., None])[..., 0]  # (B, pixels)
    losses = {"cross_entropy": (-(right * valid).sum(1) / valid.sum(1).clamp(min=1)).mean()}
    if iou_weight:
        weight, zeros = valid.to(log_p.dtype), log_p.new_zeros(len(log_p), log_p.shape[-1])
        hits, true = (zeros.scatter_add(1, truth, part) for part in (right.exp() * weight, weight))  # (B, K)
        with torch.autocast(log_p.device.type, enabled=False):
            predicted = (weight[:, None] @ log_p.exp())[:, 0]
        missed = (1 - hits / (true + predicted - hits).clamp(min=1)) * (true > 0)
        losses["iou"] = iou_weight * (missed.sum(1) / (true > 0).sum(1).clamp(min=1)).mean()
    return losses
