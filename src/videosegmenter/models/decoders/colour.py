"""The fine decoder, and then a second look at each pixel's colour."""

import torch
from torch import Tensor, nn

from videosegmenter.models.colours import EVIDENCE, colour_evidence
from videosegmenter.models.decoders.fine import DecoderWidth, DetailWidth, FineDecoder
from videosegmenter.models.features import Features, Shape
from videosegmenter.models.maps import Pointwise, conv3


class ColourDecoder(FineDecoder):
    """The fine decoder's scores are a draft, which says what colours each class has near each pixel.

    That holds for objects of any kind, so a few videos are enough to learn it. The cost grows with the classes.
    """

    def __init__(
        self,
        shape: Shape,
        num_classes: int,
        *,
        decoder_width: DecoderWidth = 192,
        detail_width: DetailWidth = 32,
    ) -> None:
        super().__init__(shape, num_classes, decoder_width=decoder_width, detail_width=detail_width)
        self.votes = Pointwise(EVIDENCE * num_classes, detail_width)
        self.weigh = nn.Sequential(nn.ReLU(), conv3(detail_width, detail_width), nn.ReLU())
        self.correct = Pointwise(detail_width, num_classes)

    def forward(self, features: Features) -> Tensor:
        detail = self.draw(features)
        draft = self.head(detail)
        evidence = colour_evidence(features.frame, draft.to(features.frame.dtype).contiguous().softmax(dim=1))
        detail = detail + self.votes(evidence.to(detail.dtype, memory_format=torch.channels_last))
        return draft + self.correct(self.weigh(detail))


COMPONENT = ColourDecoder
