"""Telling the object that a video is about from others like it, by how it has moved."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from videosegmenter.models.colours import EVIDENCE, colour_evidence
from videosegmenter.models.features import Features, to_map
from videosegmenter.models.maps import Pointwise
from videosegmenter.models.motion import CUES

WIDTH = 32
SPEEDS = 3  # the first cues, which are averaged over cells that look alike, and remembered
KNOWN = CUES + 2 * SPEEDS + 1  # the cues, the speeds of like cells now and earlier, and how like the earlier ones are
REACH = 10  # cells to a unit of distance
OPEN = 2.0  # the gate's logit before training


class Dilated(nn.Module):
    """A few residual convolutions, each of which sees twice as far as the last."""

    def __init__(self, inputs: int, layers: int, outputs: int) -> None:
        super().__init__()
        self.read, self.write = Pointwise(inputs, WIDTH), Pointwise(WIDTH, outputs)
        self.layers = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 3, padding=2**n, dilation=2**n) for n in range(layers))

    def forward(self, x: Tensor) -> Tensor:
        x = self.read(x)
        for layer in self.layers:
            x = x + layer(F.gelu(x))
        return self.write(F.gelu(x))


def speeds_to_keep(cues: Tensor, affinity: Tensor) -> Tensor:
    """Return (B, N, `SPEEDS` + 1): the speeds of the cells that look like each, and whether the frame had a flow."""
    return torch.cat([affinity @ cues[..., :SPEEDS], cues[..., -1:]], dim=-1)


def known_motion(cues: Tensor, now: Tensor, earlier: Tensor, likeness: Tensor) -> Tensor:
    """Return (B, N, `KNOWN`). `earlier` is what other frames kept (B, slots, N, ...), at each cell's matches."""
    total, with_flow = earlier.sum(dim=1).split(SPEEDS, dim=-1)
    return torch.cat([cues, now[..., :SPEEDS], total / with_flow.clamp(min=1), likeness / 2], dim=-1)


def _rivalry(objects: Tensor, known: Tensor, affinity: Tensor) -> Tensor:
    """Set each cell against the frame's other `objects` (B, 1, h, w). Return (B, h*w, 7)."""
    axes = (torch.arange(side, device=objects.device) / REACH for side in objects.shape[2:])
    places = torch.stack(torch.meshgrid(*axes, indexing="ij"), dim=-1).flatten(0, 1)
    objects = objects.flatten(2).mT

    def mean(values: Tensor) -> Tensor:
        return (values * objects).sum(dim=1, keepdim=True) / (objects.sum(dim=1, keepdim=True) + 0.1)

    own, weight = (affinity @ torch.cat([known[..., :1] * objects, objects], -1)).chunk(2, -1)
    speeds = torch.cat([own / (weight + 0.01), known[..., CUES + SPEEDS, None]], dim=-1)  # now and earlier
    fastest = (speeds * (3 * speeds + 2 * (objects + 1e-6).log()).softmax(dim=1)).sum(dim=1, keepdim=True)
    distance = torch.linalg.vector_norm(places - mean(places), dim=-1, keepdim=True)
    ranks = [speeds - mean(speeds), speeds - fastest, fastest[..., :1].expand_as(objects), distance, 2 * objects]
    return torch.cat(ranks, dim=-1)


class Selector(nn.Module):
    """A gate on the scores of a decoder that finds every object.

    It is not told what things are, only how they move and which look alike, so it cannot learn the training videos by
    heart. Speeds count against those of the other objects, so a lone object is kept even if it hardly moves.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.hint = Dilated(KNOWN, 2, width)  # for the decoder, to which an unfamiliar thing that moves is an object
        self.judge = Dilated(KNOWN + 7, 3, 2)
        self.sharpen = nn.Sequential(Pointwise(2 * EVIDENCE, 8), nn.ReLU(), Pointwise(8, 1))

    def forward(self, features: Features, known: Tensor, affinity: Tensor, stride: int) -> Tensor:
        """In a map of scores, give the objects that are not wanted to the background, which is class 0.

        In training, the given scores follow as K more channels, since they have a loss of their own.
        """
        half, grid = ([side // step for side in features.frame.shape[2:]] for step in (2, stride))
        scores = F.interpolate(features.map.to(features.frame.dtype).contiguous(), half, mode="bilinear")
        objects = scores.detach().softmax(dim=1)[:, 1:].sum(dim=1, keepdim=True)
        rivalry = _rivalry(F.avg_pool2d(objects, stride // 2), known, affinity)
        alone, together = self.judge(to_map(torch.cat([known, rivalry], dim=-1), *grid)).flatten(2).mT.chunk(2, -1)
        gate = F.interpolate(to_map(alone + affinity @ together, *grid).to(scores.dtype), half, mode="bilinear") + OPEN
        belief = objects * torch.cat([gate, -gate], dim=1).sigmoid()
        gate = gate + self.sharpen(colour_evidence(features.frame, belief))
        rest = torch.cat([scores[:, :1], scores[:, 1:] - F.softplus(gate)], dim=1).logsumexp(dim=1, keepdim=True)
        return torch.cat([rest, scores[:, 1:] - F.softplus(-gate), *[scores] * self.training], dim=1)
