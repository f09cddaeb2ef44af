"""From class scores at the model's scale to a mask at the frame's."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from videosegmenter.data.resize import resize_mask

_MOST_VALUES = 2**22  # of interpolated scores held at once


def _argmax(scores: Tensor) -> np.ndarray:
    return scores[0].permute(1, 2, 0).max(dim=-1).indices.to(torch.uint8).cpu().numpy()


def best_class(scores: Tensor, size: tuple[int, int]) -> np.ndarray:
    """Return the argmax (H, W) of scores (1, K, h, w) that are resized bilinearly.

    A class that wins in the four cells around a pixel wins in any mix of them, so only pixels near an edge are mixed.
    """
    cells = _argmax(scores)
    if cells.shape == size:
        return cells
    mask, edges = resize_mask(cells, *size), cv2.morphologyEx(cells, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    places, together = np.flatnonzero(resize_mask(edges, *size) > 0), _MOST_VALUES // scores.shape[1]
    for first in range(0, len(places), together):
        rows, columns = np.divmod(places[first : first + together], size[1])
        points = np.stack([(2 * columns + 1) / size[1], (2 * rows + 1) / size[0]], axis=-1) - 1
        grid = torch.from_numpy(points).to(scores)[None, None]
        mask[rows, columns] = _argmax(F.grid_sample(scores, grid, "bilinear", "border", align_corners=False))[0]
    return mask
