"""Augmentation by albumentations: one draw for a whole clip."""

import os
from typing import Any

import cv2
import numpy as np

from videosegmenter.data.config import DataConfig
from videosegmenter.data.labels import VOID
from videosegmenter.data.resize import resize, resize_mask

os.environ.setdefault("NO_ALBUMENTATIONS_UPDATE", "1")  # or else the import asks the network for a newer release
import albumentations as A


class ScaledCrop(A.DualTransform):
    """Rescale and crop in one step, which resizes only the pixels that the crop keeps."""

    TRIES = 10

    def __init__(self, config: DataConfig, short_side: int) -> None:
        super().__init__(p=1)
        self.config, self.short_side = config, short_side

    @property
    def targets_as_params(self) -> list[str]:
        return ["masks"]

    def get_params_dependent_on_data(self, params: dict[str, Any], data: dict[str, Any]) -> dict[str, Any]:
        mask, rng = data["masks"][-1], self.random_generator
        whole = np.array(mask.shape)
        factor = rng.uniform(*self.config.scale) * self.short_side / whole.min()
        size = np.minimum(self.config.crop, whole * factor).round().clip(1).astype(int)
        extent = (size / factor).round().clip(1, whole).astype(int)
        for _ in range(self.TRIES):
            top, left = rng.integers(0, whole - extent, endpoint=True)
            region = np.s_[top : top + extent[0], left : left + extent[1]]
            counts = np.bincount(mask[region][::4, ::4].ravel(), minlength=VOID + 1)[:VOID]
            if 0 < counts.max() <= self.config.max_class_share * counts.sum():
                break
        return {"region": region, "size": size.tolist()}

    def apply_to_images(self, images: np.ndarray, region: Any, size: list[int], **params: Any) -> np.ndarray:
        return np.stack([resize(image[region], *size) for image in images])

    def apply_to_masks(self, masks: np.ndarray, region: Any, size: list[int], **params: Any) -> np.ndarray:
        return np.stack([resize_mask(mask[region], *size) for mask in masks])


class Augmentation:
    """Scale, crop, flip, photometric distortion and padding, in Segmenter's order."""

    def __init__(self, config: DataConfig, short_side: int, fill: tuple[float, ...]) -> None:
        """`fill` is the colour that normalises to zero."""
        strength = config.photometric
        chance = 0.5 if strength else 0.0
        self.pipeline = A.Compose(
            [
                ScaledCrop(config, short_side),
                A.HorizontalFlip(p=0.5 if config.flip else 0.0),
                A.RandomBrightnessContrast(brightness_limit=strength * 32 / 255, contrast_limit=0, p=chance),
                A.RandomBrightnessContrast(brightness_limit=0, contrast_limit=strength * 0.5, p=chance),
                A.ColorJitter(brightness=0, contrast=0, saturation=strength * 0.5, hue=0, p=chance),
                A.ColorJitter(brightness=0, contrast=0, saturation=0, hue=strength * 0.1, p=chance),
                A.PadIfNeeded(*config.crop, position="top_left", fill=fill, fill_mask=VOID),
            ],
            is_check_shapes=False,
        )

    def __call__(
        self, images: np.ndarray, masks: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Transform images (T, H, W, 3) and masks (L, H, W). The last mask decides whether a crop is varied enough."""
        self.pipeline.set_random_seed(int(rng.integers(2**32)))
        result = self.pipeline(images=images, masks=masks)
        return result["images"], result["masks"]


def camera_move(still: np.ndarray, before: int, after: int, rng: np.random.Generator) -> np.ndarray:
    """Make a clip (T, H, W, 3) by panning, zooming and rolling smoothly. Frame `before` is the still itself."""
    height, width = still.shape[:2]
    pan, drift = rng.normal(0, 0.012 * min(height, width), 2), rng.normal(0, 0.001 * min(height, width), 2)
    zoom, roll = rng.normal(0, 0.012), rng.normal(0, 0.3)
    centre = rng.uniform(0, width), rng.uniform(0, height)
    frames = []
    for t in range(-before, after + 1):
        matrix: np.ndarray = cv2.getRotationMatrix2D(centre, roll * t, float(np.exp(zoom * t)))
        matrix[:, 2] += pan * t + drift * t * t / 2
        frames.append(cv2.warpAffine(still, matrix, (width, height), borderMode=cv2.BORDER_REFLECT_101) if t else still)
    return np.stack(frames)
