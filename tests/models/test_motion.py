import numpy as np
import pytest
import torch
from torch.testing import assert_close

from videosegmenter.models.motion import camera_flow, motion_cues


def camera(height, width):
    """A pan, a zoom and a tilt, as (1, 2, H, W)."""
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    return torch.tensor(np.stack([14 + 3 * x + x * y, -5 + 3 * y + 1.5 * y * y])[None], dtype=torch.float32)


@pytest.mark.parametrize("rows", [0, 4, 12])  # up to 30% of the frame
def test_the_camera_is_found_behind_an_object_that_it_follows(rows):
    truth = camera(20, 30)
    flow = truth + 0.05 * torch.randn(truth.shape, generator=torch.Generator().manual_seed(0))
    flow[..., 4 : 4 + rows, 8:23] = 0
    assert_close(camera_flow(flow), truth, atol=0.1, rtol=0)


@pytest.mark.parametrize("mixed", [False, True])
def test_a_slow_object_stands_out_from_a_fast_pan(mixed):
    flow = camera(160, 240)
    flow[:, 0, 40:80, 80:120] += 0.8
    with torch.autocast("cpu", enabled=mixed):
        own = motion_cues(flow, torch.zeros(1, 3, 160, 240), 8)[0, :, 0].view(20, 30)
    moving = torch.zeros(20, 30, dtype=torch.bool)
    moving[5:10, 10:15] = True
    assert own[moving].min() > own[~moving].max() + 0.5


@pytest.mark.parametrize("size", [(8, 8), (8, 64), (32, 32)])
def test_frames_of_a_few_cells_and_frames_without_flow(size):
    flow = torch.cat([camera(*size), torch.zeros(1, 2, *size)])
    cues = motion_cues(flow, torch.zeros(2, 3, *size), 8)
    assert cues.isfinite().all()
    assert cues[0].any()
    assert not cues[1].any()
