"""DINOv2: a ViT with patches of 14 pixels and LayerScale, trained without labels."""

from pydantic import NonNegativeInt

from videosegmenter.models.encoders.vit import Patch, Size, ViT
from videosegmenter.models.transformer import Layers, Rate


class DINOv2(ViT):
    """`weights` is `lvd142m` for the published ones of this size, a timm model name or null."""

    eps = 1e-6
    layer_scale = True

    def __init__(
        self,
        crop: tuple[int, int],
        *,
        size: Size = "small",
        patch: Patch = 14,
        weights: str | None = "lvd142m",
        layers: Layers | None = None,
        frozen_layers: NonNegativeInt = 0,
        drop_path: Rate = 0.0,
    ) -> None:
        name = f"vit_{size}_patch14_dinov2.lvd142m" if weights == "lvd142m" else weights
        super().__init__(
            crop, size=size, patch=patch, weights=name, layers=layers, frozen_layers=frozen_layers, drop_path=drop_path
        )


COMPONENT = DINOv2
