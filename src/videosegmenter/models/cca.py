"""Canonical correlation analysis of two views, in the form whose gradient stays finite when eigenvalues repeat."""

from typing import NamedTuple

import torch
from torch import Tensor


class Directions(NamedTuple):
    """The top K canonical pairs: `(a - mean) @ first` and `(b - mean) @ second` have unit variance."""

    first: Tensor  # (d, K), the slides' U
    second: Tensor  # (d, K), their V
    correlations: Tensor  # (K,), falling


def covariance(a: Tensor, b: Tensor) -> Tensor:
    """Return the joint covariance (2d, 2d) of paired samples (m, d), in float64, which autocast leaves alone."""
    joint = torch.cat([a, b], dim=1).double()
    centred = joint - joint.mean(dim=0)
    return centred.T @ centred / max(len(joint) - 1, 1)


def _whiten(joint: Tensor, ridge: float) -> tuple[Tensor, Tensor, Tensor]:
    """Return each view's Cholesky factor, and the matrix whose singular values are the canonical correlations."""
    d = len(joint) // 2
    joint = joint.double() + ridge * torch.eye(2 * d, device=joint.device)
    first, second = (torch.linalg.cholesky_ex(block)[0] for block in (joint[:d, :d], joint[d:, d:]))
    cross = torch.linalg.solve_triangular(first, joint[:d, d:], upper=False)
    cross = torch.linalg.solve_triangular(second, cross.T, upper=False).T
    return first, second, cross.nan_to_num(0, 0, 0)  # a run that diverges is reported by its loss, not by the SVD


def correlations(joint: Tensor, count: int, ridge: float) -> Tensor:
    """Return the top `count` canonical correlations of a joint covariance. Their sum is the trace norm."""
    return torch.linalg.svdvals(_whiten(joint, ridge)[2])[:count]


def directions(joint: Tensor, count: int, ridge: float) -> Directions:
    """Solve for the projections of a joint covariance."""
    first, second, cross = _whiten(joint, ridge)
    left, values, right = torch.linalg.svd(cross)
    return Directions(
        torch.linalg.solve_triangular(first.T, left[:, :count], upper=True),
        torch.linalg.solve_triangular(second.T, right[:count].T, upper=True),
        values[:count],
    )
