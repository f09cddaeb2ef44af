"""The benchmark compares like with like. No test here depends on a time."""

import numpy as np
import pytest

from videosegmenter.benchmark.measure import measure
from videosegmenter.benchmark.settings import Settings

SMALL = Settings(size="micro", window=48, device="cpu", seconds=0, short_side=28)


@pytest.mark.parametrize("row", ["frame", "window", "clip", "frame-training", "video-training"])
def test_both_sides_of_a_row_give_the_same_answer(row):
    ours, plain = (measure(row, SMALL, side)["output"] for side in (True, False))
    assert len(np.unique(ours)) > 1
    np.testing.assert_allclose(ours, plain, atol=1e-5)


def test_arithmetic_is_counted_as_by_hand():
    patches, dim = 9, 64
    block = 24 * (patches + 1) * dim**2 + 4 * (patches + 1) ** 2 * dim
    assert measure("frame", SMALL, True)["flops"] == 8 * (2 * block + 2 * patches * dim * (3 * 16**2 + 19))


def test_the_stream_and_the_loader_run():
    assert measure("stream", SMALL, True)["flops"] > 0
    assert measure("loader", SMALL, True)["flops"] == 0
    assert measure("loader", SMALL, False)["output"] is None


def test_the_command_prints_each_figure(vseg):
    options = "--size", "micro", "--window", "48", "--seconds", "0", "--device", "cpu"
    table = vseg("benchmark", "--only", "frame", *options, "--json").json()
    (row,) = table["rows"]
    assert row["ratio"] == row["their_seconds"] / row["seconds"]
    assert row["matrix_share"] == pytest.approx(row["flops"] / row["seconds"] / table["matrix_gflops"] / 1e9)
    assert (row["difference"], row["peak_bytes"] > 1e8) == (0, True)
