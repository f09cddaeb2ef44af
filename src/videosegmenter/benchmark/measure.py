"""Time, memory and arithmetic of one side of a row. Each call needs a new process, whose peak memory is its own."""

import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode, sdpa_backward_flop_count, sdpa_flop_count

from videosegmenter.benchmark import loader, networks
from videosegmenter.benchmark.settings import Settings
from videosegmenter.benchmark.subjects import device
from videosegmenter.inference.devices import device_name, mixed_dtype
from videosegmenter.models.kernels import linear

_CPU_ATTENTION: dict[Any, Any] = {  # which PyTorch's counter does not know; it passes shapes
    torch.ops.aten._scaled_dot_product_flash_attention_for_cpu: lambda *a, **_: sdpa_flop_count(*a[:3]),
    torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward: lambda *a, **_: sdpa_backward_flop_count(
        *a[:4]
    ),
}


def _peak_bytes(where: torch.device) -> int:
    if where.type == "cuda":
        return torch.cuda.max_memory_allocated(where)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _timed(call: Callable[[], Any], where: torch.device) -> tuple[Any, float]:
    dtype, started = mixed_dtype(where), time.perf_counter()
    with torch.autocast(where.type, dtype, enabled=dtype is not None):
        result = call()
    if where.type == "cuda":
        torch.cuda.synchronize(where)
    return result, time.perf_counter() - started


def _fastest(call: Callable[[], Any], where: torch.device, seconds: float) -> float:
    times = [_timed(call, where)[1]]
    while sum(times) < seconds:
        times.append(_timed(call, where)[1])
    return min(times)


def machine(settings: Settings) -> dict[str, Any]:
    """Describe the device, with the rate of a large matrix product by the kernel that the models use."""
    where = device(settings)
    side = 8192 if where.type == "cuda" else 2048
    matrix = torch.randn(side, side, device=where)
    seconds = _fastest(lambda: linear(matrix, matrix, matrix[0]), where, settings.seconds / 2)
    precision = str(mixed_dtype(where) or torch.float32).removeprefix("torch.")
    described = {"device": device_name(where), "precision": precision, "torch": str(torch.__version__)}
    return described | {"matrix_gflops": 2 * side**3 / seconds / 1e9}


def measure(row: str, settings: Settings, ours: bool) -> dict[str, Any]:
    """Return the first call's `output`, the fastest later call's `seconds`, `peak_bytes` and, for ours, `flops`."""
    work = getattr(loader if row == "loader" else networks, row.replace("-", "_"))(settings, ours)
    where = torch.device("cpu") if row == "loader" else device(settings)
    output = _timed(work.call, where)[0]
    output = output.cpu().numpy() if isinstance(output, torch.Tensor) else output
    found = {"output": output, "seconds": _fastest(work.call, where, settings.seconds) / work.items}
    found["peak_bytes"] = _peak_bytes(where)
    if ours:
        with FlopCounterMode(display=False, custom_mapping=_CPU_ATTENTION) as counter:
            _timed(work.call, where)
        found["flops"] = counter.get_total_flops() / work.items
    return found
