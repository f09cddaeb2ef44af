"""Running both sides of each row. This process never loads PyTorch, since a child starts with its parent's peak."""

import multiprocessing
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib.util import find_spec
from typing import Any

import numpy as np

from videosegmenter.benchmark.settings import ROWS, Settings
from videosegmenter.errors import UserError
from videosegmenter.progress import say


def _call(name: str, *args: Any) -> dict[str, Any]:
    from videosegmenter.benchmark import measure

    return getattr(measure, name)(*args)


def _in_new_process(name: str, *args: Any) -> dict[str, Any]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(_call, name, *args).result()
        except BrokenProcessPool:
            raise UserError("A measurement was killed, perhaps for lack of memory. Lower --window.") from None


def _difference(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Return the share of a mask's pixels that differ, or else the largest error over the largest value."""
    if ours.dtype.kind != "f":
        return float(np.mean(ours != theirs))
    return float(np.abs(ours - theirs).max() / np.abs(theirs).max())


def _row(name: str, settings: Settings, gflops: float, alone: bool) -> dict[str, Any]:
    say(f"Timing: {ROWS[name].title}")
    ours = _in_new_process("measure", name, settings, True)
    row = {"name": name, "work": ROWS[name].title, "seconds": ours["seconds"], "peak_bytes": ours["peak_bytes"]}
    if ours["flops"]:
        row |= {"flops": ours["flops"], "matrix_share": ours["flops"] / ours["seconds"] / gflops / 1e9}
    if alone:
        return row
    if name == "stream" and not find_spec("segmentation_models_pytorch"):
        say("To compare this row with its peer: pip install segmentation-models-pytorch")
        return row
    theirs = _in_new_process("measure", name, settings, False)
    row |= {"against": ROWS[name].against, "ratio": theirs["seconds"] / ours["seconds"]}
    row |= {"their_seconds": theirs["seconds"], "their_peak_bytes": theirs["peak_bytes"]}
    return row if ours["output"] is None else row | {"difference": _difference(ours["output"], theirs["output"])}


def benchmark(rows: Sequence[str], settings: Settings, alone: bool = False) -> dict[str, Any]:
    """Measure the machine, and then some rows, without their alternatives if `alone`."""
    machine = _in_new_process("machine", settings)
    return machine | {"rows": [_row(name, settings, machine["matrix_gflops"], alone) for name in rows]}
