"""The rerouted kernels against PyTorch's own, on any processor."""

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from videosegmenter.models import kernels


@pytest.fixture(autouse=True)
def rerouted(monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(kernels, "AVOID_MKL", True)
    monkeypatch.setattr(kernels, "BLOCK", 20_000)


def with_gradients(function, inputs):
    out = function(*inputs)
    return [part.float() for part in (out, *torch.autograd.grad(out.float().sin().sum(), inputs))]


def test_linear():
    inputs = [torch.randn(*shape, requires_grad=True) for shape in ((3, 301, 64), (96, 64), (96,))]
    ours, theirs = (
        with_gradients(lambda x, *rest, f=f: f(x[:, 7:], *rest), inputs) for f in (kernels.linear, F.linear)
    )
    assert_close(ours, theirs, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 5e-2)])
@pytest.mark.parametrize(("queries", "keys"), [(101, 600), (1, 513), (50, 50)])
def test_attention(dtype, tolerance, queries, keys):
    inputs = [torch.randn(2, n, 3, 16).to(dtype).transpose(1, 2).requires_grad_() for n in (queries, keys, keys)]
    exact = [each.detach().double().requires_grad_() for each in inputs]
    expected = with_gradients(F.scaled_dot_product_attention, exact)
    assert_close(with_gradients(kernels.attention, inputs), expected, atol=tolerance, rtol=0)
