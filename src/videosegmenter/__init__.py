"""Video semantic segmentation on PyTorch Lightning."""

from pathlib import Path
from typing import TYPE_CHECKING

from videosegmenter.errors import UserError

if TYPE_CHECKING:
    import torch

    from videosegmenter.inference.model import Model

__all__ = ["UserError", "load"]


def load(run: str | Path, device: "str | torch.device | None" = None) -> "Model":
    """Open a run folder or a checkpoint file, on `device` or else on a GPU if there is one."""
    from videosegmenter.inference.model import Model

    return Model.load(run, device)
