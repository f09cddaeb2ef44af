"""What the colours near a pixel say about its class."""

import torch
import torch.nn.functional as F
from torch import Tensor

STEPS = (2, 2, 3, 3)  # each neighbourhood is this many times as wide as the one before
EVIDENCE = 2 * len(STEPS) + 1  # channels to a class


def colour_votes(frame: Tensor, belief: Tensor) -> Tensor:
    """Say how like each class nearby the pixels of frames (B, 3, H, W) look, given class probabilities (B, K, H, W).

    Each of the S neighbourhoods shares one vote among the classes, by the inverse of the squared distance to their
    mean colours there. Return (B, S, K, H, W).
    """
    red, green, blue = frame.unbind(dim=1)
    # Brightness and two opponent channels. Those count for more, since shade changes them less.
    colour = torch.stack([(red + green + blue) / 2, 2.25 * (red - green), 2.25 * (green - blue)], dim=1)[:, None]
    weight = belief.square()[:, :, None]
    sums, scale, votes = torch.cat([weight * colour, weight], dim=2).flatten(1, 2), 1, []
    for step in STEPS:
        sums, scale = F.pad(sums, (0, -sums.shape[3] % step, 0, -sums.shape[2] % step)), scale * step
        sums = F.avg_pool2d(sums, step)
        around = F.avg_pool2d(F.pad(sums, (1, 1, 1, 1)), 3, 1).unflatten(1, (-1, 4))
        means = (around[:, :, :3] / (around[:, :, 3:] + 1e-4)).flatten(1, 2)
        means = F.interpolate(means, scale_factor=scale, mode="bilinear")[..., : red.shape[1], : red.shape[2]]
        nearness = 1 / ((colour - means.unflatten(1, (-1, 3))).square().sum(dim=2) + 0.025)
        votes.append(nearness / nearness.sum(dim=1, keepdim=True))
    return torch.stack(votes, dim=1)


def colour_evidence(frame: Tensor, belief: Tensor) -> Tensor:
    """Return the votes, alone and times the doubt in `belief`, and that doubt. All are at half the frames' size."""
    belief = belief.detach()
    votes = 4 * (colour_votes(F.avg_pool2d(frame, 2), belief) - 1 / belief.shape[1])
    doubt = 4 * belief[:, None] * (1 - belief[:, None])
    return torch.cat([votes, votes * doubt, doubt], dim=1).flatten(1, 2)
