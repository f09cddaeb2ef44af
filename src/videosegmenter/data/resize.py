"""Scaling frames, in the same way for training and for inference."""

import cv2
import numpy as np


def resize(image: np.ndarray, height: int, width: int) -> np.ndarray:
    """Resize bilinearly, or by area when shrinking so far that bilinear sampling would skip pixels."""
    if image.shape[:2] == (height, width):
        return image
    return cv2.resize(
        image, (width, height), interpolation=cv2.INTER_AREA if 2 * height < len(image) else cv2.INTER_LINEAR
    )


def resize_mask(mask: np.ndarray, height: int, width: int) -> np.ndarray:
    """Resize by the nearest pixel centre, which keeps a mask aligned with its image."""
    return cv2.resize(mask, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
