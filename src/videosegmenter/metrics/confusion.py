"""mIoU, mean accuracy and pixel accuracy, from one confusion matrix over a whole split."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric

from videosegmenter.metrics.counts import class_counts, overlap_scores


class Confusion(Metric):
    """Counts pixels by true class (rows) and predicted class (columns). A truth of 255 is ignored."""

    full_state_update = False
    matrix: Tensor

    def __init__(self, class_names: Sequence[str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.class_names = list(class_names)
        self.add_state(
            "matrix", torch.zeros(len(class_names), len(class_names), dtype=torch.long), dist_reduce_fx="sum"
        )

    def update(self, prediction: Tensor, truth: Tensor) -> None:
        """Add uint8 masks of any, equal shape."""
        count = len(self.class_names)
        pairs = truth.to(torch.int16 if count < 128 else torch.int32).mul_(count).add_(prediction).flatten()
        self.matrix += torch.bincount(pairs, minlength=count**2)[: count**2].view(
            count, count
        )  # void falls off the end

    def compute(self) -> dict[str, Any]:
        """Return percentages. A class in neither labels nor predictions has no IoU, and is left out of the mean."""
        return overlap_scores(class_counts(self.matrix.cpu().numpy()), self.class_names)
