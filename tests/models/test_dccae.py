import numpy as np
import pytest
import torch
from cca_zoo.linear import CCA
from tiny import tiny_network
from torch.testing import assert_close

from videosegmenter.models import cca
from videosegmenter.models.views import Canonical


def linear_views(count=400, size=6):
    rng = np.random.default_rng(0)
    shared = rng.normal(size=(count, 3))
    return [torch.tensor(shared @ rng.normal(size=(3, size)) + rng.normal(1, 1, (count, size))) for _ in range(2)]


def test_the_objective_and_the_projections_are_classical_cca():
    a, b = linear_views()
    first, second = CCA(4).fit([a.numpy(), b.numpy()]).transform([a.numpy(), b.numpy()])
    expected = torch.tensor([np.corrcoef(x, y)[0, 1] for x, y in zip(first.T, second.T, strict=True)])
    assert_close(cca.correlations(cca.covariance(a, b), 4, 1e-10), expected, atol=1e-6, rtol=0)
    u, v, _ = cca.directions(cca.covariance(a, b), 4, 1e-10)
    constraints = torch.cat([torch.cat([torch.eye(4), expected.diag()]), torch.cat([expected.diag(), torch.eye(4)])], 1)
    assert_close(cca.covariance(a @ u, b @ v), constraints, atol=1e-6, rtol=0)


def test_the_gradient_is_right():
    views = [view[:20, :4].requires_grad_() for view in linear_views()]
    assert torch.autograd.gradcheck(lambda a, b: cca.correlations(cca.covariance(a, b), 2, 1e-4).sum(), views)


@pytest.mark.parametrize("alive", [0, 2])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_dead_units_leave_everything_finite(alive, dtype):
    a, b = ((view * (torch.arange(6) < alive)).to(dtype).requires_grad_() for view in linear_views())
    canonical = Canonical(6, 4, 1e-4)
    with torch.autocast("cpu", enabled=dtype == torch.bfloat16):
        value = canonical.learn(a, b)
        (value + canonical.shared(1, b).sum()).backward()
    assert all(part.isfinite().all() for part in (value, a.grad, b.grad, *canonical.buffers()))


def test_the_kept_projections_hold_on_other_pairs():
    a, b = (view.float() for view in linear_views(4000))
    canonical = Canonical(6, 3, 1e-4)
    for part in [*range(6)] * 15:
        canonical.learn(a[part:3000:6], b[part:3000:6])
    ours, theirs = canonical.variates(0, a[3000:]), canonical.variates(1, b[3000:])
    assert_close(
        torch.corrcoef(torch.cat([ours, theirs], 1).T)[:3, 3:].diag(), canonical.correlations, atol=0.06, rtol=0
    )


def clip(length):
    return torch.rand(2, length, 3, 32, 32, generator=torch.Generator().manual_seed(0)) * 255


@pytest.mark.parametrize(
    ("options", "terms", "uses_the_past"),
    [
        ({}, {"cca", "reconstruction"}, True),
        ({"cca_weight": 0}, {"reconstruction"}, False),
        ({"reconstruction_weight": 0}, {"cca"}, True),
        ({"cca_weight": 0, "reconstruction_weight": 0, "graph": True}, set(), True),
    ],
)
def test_each_part_can_be_removed(options, terms, uses_the_past):
    network, frames = tiny_network(temporal="dccae", motion=False, **options).train(), clip(2)
    (logits,), losses = network.unroll(frames, [1])
    (logits.square().mean() + sum(losses.values())).backward()
    assert set(losses) == terms
    assert all(weight.grad is not None for weight in network.temporal.parameters())  # as DDP needs
    network.eval()
    assert torch.allclose(network(frames)[:, 1], network(frames[:, 1:])[:, 0], atol=1e-5) != uses_the_past


@torch.no_grad()
def test_the_memory_keeps_near_and_far_frames():
    network, frames, state, keys = tiny_network(temporal="dccae"), clip(33), None, []
    for t in range(33):
        keys.append(network.step(frames[:, t])[1].memory[0][:, 0])
        _, state = network.step(frames[:, t], state)
    assert_close(state.memory[0], torch.stack([keys[t] for t in (32, 30, 25, 0)], dim=1))


@torch.no_grad()
def test_the_output_is_averaged_along_the_flow_but_not_in_training():
    plain, smooth = (tiny_network(temporal="dccae", decoder="fine", output_smoothing=share) for share in (0, 0.25))
    frames, flow = clip(2), torch.zeros(2, 2, 2, 32, 32)
    flow[:, 1, 0] = 4
    scores, state = [], None
    for t in range(2):
        features, state, _ = plain.update(plain.encode(frames[:, t]), state, flow[:, t])
        scores.append(plain.decoder(features).softmax(dim=1))
    mean = 0.75 * scores[1][..., :-2] + 0.25 * scores[0][..., 2:]
    expected = torch.nn.functional.interpolate(mean.log(), scale_factor=2, mode="bilinear")
    assert_close(smooth(frames, flow)[:, 1, ..., :26], expected[..., :26], atol=1e-4, rtol=1e-4)
    torch.manual_seed(0)
    expected = plain.train()(frames, flow)
    torch.manual_seed(0)
    assert_close(smooth.train()(frames, flow), expected)
