"""The two views of a DCCAE: an autoencoder for each, and the canonical projections between their bottlenecks."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from videosegmenter.models import cca
from videosegmenter.models.features import Features, Shape
from videosegmenter.models.maps import Pointwise, conv3, unfold_cells

WIDTH = 128
MOMENTUM = 0.05  # of the running moments


class Autoencoder(nn.Module):
    """Codes each cell from the shared backbone's features and its pixels, and redraws the frame at half size."""

    def __init__(self, shape: Shape, code: int, decodes: bool) -> None:
        super().__init__()
        self.cell = shape.stride // 2
        self.features = Pointwise(shape.dim, WIDTH, normalise=True)
        self.pixels = nn.Conv2d(3, WIDTH, shape.stride, stride=shape.stride)
        self.bottleneck = Pointwise(WIDTH, code)
        if decodes:
            self.decoder = nn.Sequential(conv3(code, WIDTH), nn.GELU(), Pointwise(WIDTH, 3 * self.cell**2))

    def forward(self, features: Features) -> Tensor:
        """Return codes (B, d, h, w)."""
        return self.bottleneck(F.gelu(self.features(features.map) + self.pixels(features.frame)))

    def reconstruct(self, code: Tensor) -> Tensor:
        """Return normalised frames (B, 3, H/2, W/2)."""
        return unfold_cells(self.decoder(code), self.cell)

    def error(self, code: Tensor, frame: Tensor) -> Tensor:
        """Return the mean squared error of the reconstruction."""
        return F.mse_loss(self.reconstruct(code).to(frame.dtype), F.avg_pool2d(frame, 2))


class Canonical(nn.Module):
    """The projections, solved from running moments of the training pairs and kept in the checkpoint."""

    mean: Tensor  # (2, d)
    covariance: Tensor  # (2d, 2d)
    projections: Tensor  # (2, d, K)
    correlations: Tensor  # (K,)

    def __init__(self, code: int, count: int, ridge: float) -> None:
        super().__init__()
        self.count, self.ridge = count, ridge
        self.register_buffer("mean", torch.zeros(2, code))
        self.register_buffer("covariance", torch.zeros(2 * code, 2 * code))
        self.register_buffer("projections", torch.zeros(2, code, count))
        self.register_buffer("correlations", torch.zeros(count))

    def learn(self, a: Tensor, b: Tensor) -> Tensor:
        """Take in paired codes (m, d), and return the mean of their top canonical correlations."""
        joint, dtype = cca.covariance(a, b), self.mean.dtype
        with torch.no_grad():  # new tensors, since the gradients of earlier frames still need the old ones
            self.mean = self.mean.lerp(torch.stack([a.mean(dim=0), b.mean(dim=0)]).to(dtype), MOMENTUM)
            self.covariance = self.covariance.lerp(joint.to(dtype), MOMENTUM)
            first, second, values = cca.directions(self.covariance, self.count, self.ridge)
            self.projections, self.correlations = torch.stack([first, second]).to(dtype), values.to(dtype)
        return cca.correlations(joint, self.count, self.ridge).mean().to(dtype)

    def variates(self, view: int, codes: Tensor) -> Tensor:
        """Project one view's codes (..., d) onto its K directions."""
        return (codes - self.mean[view]) @ self.projections[view]

    def shared(self, view: int, codes: Tensor) -> Tensor:
        """Return what one view's codes (..., d) say about the shared part of the first view's.

        The answer is in the first view's coordinates. Unlike the variates, it does not change when the solver flips
        or swaps directions from one step to the next.
        """
        size = codes.shape[-1]
        loadings = self.covariance[:size, :size] @ self.projections[0]
        return (self.variates(view, codes) * self.correlations) @ loadings.T
