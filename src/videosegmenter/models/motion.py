"""How much each cell of a frame moves by itself, once the camera's motion is taken out of the optical flow."""

import torch
import torch.nn.functional as F
from torch import Tensor

from videosegmenter.models.features import to_map

CUES = 6
ROUNDS = 5  # of reweighting
NOISE = 0.2  # pixels of flow


def _solve(system: Tensor) -> Tensor:
    """Solve positive definite systems (B, n, n + m) by elimination, since ONNX has no solver."""
    size = system.shape[1]
    for pivot, unit in enumerate(torch.eye(size, device=system.device)):
        row = system[:, pivot, None]
        system = system - (system[..., pivot] - unit)[..., None] * row / row[..., pivot, None]
    return system[..., size:]


def camera_flow(flow: Tensor) -> Tensor:
    """Fit a quadratic to flow (B, 2, h, w), as a moving camera makes of a plane. Cells that disagree lose their say."""
    height, width = flow.shape[2:]
    axes = (torch.linspace(-1, 1, side, device=flow.device) for side in (height, width))
    y, x = (axis.flatten() for axis in torch.meshgrid(*axes, indexing="ij"))
    basis, seen = torch.stack([torch.ones_like(x), x, y, x * x, x * y, y * y], dim=1), flow.flatten(2).mT
    known, ridge = torch.cat([basis.expand(len(seen), -1, -1), seen], dim=-1), 1e-3 * torch.eye(6, 8, device=x.device)
    fit = seen.sort(dim=1).values[:, height * width // 2, None]
    for _ in range(ROUNDS):
        error = torch.linalg.vector_norm(seen - fit, dim=-1, keepdim=True) + NOISE / 4
        weight = (1 + (error / error.log().mean(dim=1, keepdim=True).exp()) ** 2) ** -2
        fit = basis @ _solve(basis.T @ (weight * known) + ridge)
    return to_map(fit, height, width)


def _log_length(flow: Tensor) -> Tensor:
    return (flow.square().sum(dim=1, keepdim=True).sqrt() + NOISE).log()


def _centred(x: Tensor) -> Tensor:
    return x - x.mean(dim=(2, 3), keepdim=True)


def motion_cues(flow: Tensor, frame: Tensor, stride: int) -> Tensor:
    """Describe the motion of each cell as (B, h*w, `CUES`), or give zeros for a frame without any flow.

    In order: the log of its own speed against the frame's mean; the same in standard deviations; the same with the
    camera's motion left in; its texture, without which flow is a guess; that standard deviation; and a 1.
    """
    with torch.autocast(flow.device.type, enabled=False):  # bf16 could not tell a slow object from a fast pan
        half, grey = F.avg_pool2d(flow, 2), F.avg_pool2d(frame.mean(dim=1, keepdim=True), 2)
        cells = F.avg_pool2d(half, stride // 2)
        camera = F.interpolate(camera_flow(cells), half.shape[2:], mode="bilinear")
        own = _centred(F.avg_pool2d(_log_length(half - camera), stride // 2))
        spread = own.square().mean(dim=(2, 3), keepdim=True).sqrt().expand_as(own)
        detail = (grey - F.avg_pool2d(grey, 3, 1, 1, count_include_pad=False)).abs()
        texture = (F.avg_pool2d(detail, stride // 2) + 0.01).log() + 3
        cues = [own, own / (spread + 0.2), _centred(_log_length(cells)), texture, spread, torch.ones_like(own)]
        return torch.cat(cues, dim=1).flatten(2).mT * (half.abs().flatten(1).amax(dim=1) > 0)[:, None, None]
