"""Any timm model that gives feature maps, convolutional or transformer."""

import math
from typing import Any, Self

import timm
from torch import Tensor, nn

from videosegmenter.errors import UserError, suggest
from videosegmenter.models.contracts import Encoder
from videosegmenter.models.features import Features, Shape


class Timm(Encoder):
    """The deepest map of `backbone` is the features, and those before it are the skips.

    `weights` is `default` for the ones that timm prefers, a timm model name or null. Batch statistics stay as they
    were pretrained, so that a result does not depend on how a batch is shared out.
    """

    net: Any

    def __init__(self, crop: tuple[int, int], *, backbone: str = "resnet18", weights: str | None = "default") -> None:
        super().__init__()
        name = backbone.partition(".")[0]
        if not timm.is_model(name) or ":" in backbone:  # timm would fetch "hf-hub:..." and read "local-dir:..."
            raise UserError(f"model.backbone: timm has no '{backbone}'. {suggest(name, timm.list_models())}"[:200])
        self.weights = backbone if weights == "default" else weights
        try:
            self.net = timm.create_model(name, features_only=True, dynamic_img_size=True)
        except TypeError:  # only models with position embeddings know that option
            self.net = timm.create_model(name, features_only=True)
        maps = map(Shape, self.net.feature_info.channels(), self.net.feature_info.reduction())
        *skips, last = maps
        self.shape = Shape(last.dim, last.stride, tuple(skips))
        self.channels_last = getattr(self.net, "output_fmt", None) == "NHWC"

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self.modules():
            if self.weights and isinstance(module, nn.BatchNorm2d):
                module.eval()
        return self

    def forward(self, frame: Tensor) -> Features:
        *skips, last = (each.movedim(-1, 1) if self.channels_last else each for each in self.net(frame))
        if last.shape[2:] != tuple(math.ceil(side / self.shape.stride) for side in frame.shape[2:]):
            raise UserError("model.backbone: its feature maps do not cover the whole frame. Choose another.")
        return Features(frame, last, skips=tuple(skips))

    def adopt(self, pretrained: nn.Module) -> None:
        def plain(key: str) -> str:  # timm's wrappers nest a model under "model", and flatten its stages with "_"
            return key.removeprefix("model.").replace("_", ".")

        theirs = {plain(key): value for key, value in pretrained.state_dict().items()}
        ours = self.net.state_dict()
        if any(plain(key) not in theirs or theirs[plain(key)].shape != value.shape for key, value in ours.items()):
            raise UserError(f"model.weights: '{self.weights}' does not fit model.backbone. Name weights that match.")
        self.net.load_state_dict({key: theirs[plain(key)] for key in ours})


COMPONENT = Timm
