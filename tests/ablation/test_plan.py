"""Sweep files, their plans, and how cells share GPUs."""

import itertools
import json
import subprocess
from pathlib import Path

import pytest
from commands import VSEG, run

from videosegmenter.ablation import runner
from videosegmenter.ablation.plan import make_plan
from videosegmenter.ablation.sweep import expand
from videosegmenter.training.layers import shipped

SWEEP = """program: vseg
method: grid
parameters:
  config: {value: toy/segmenter}
  optimizer.lr: {values: [0.0005, 1]}
"""


@pytest.mark.parametrize("name", shipped("sweeps"))
def test_every_shipped_sweep_plans_without_data_and_puts_baselines_first(name):
    cells = make_plan(expand([name], seeds=1), {}, None)
    assert len({cell.name for cell in cells}) == len(cells) > 1
    assert all(cells.index(cell.baseline) < cells.index(cell) for cell in cells if cell.baseline)


@pytest.mark.parametrize("name", ["cityscapes", "synpick"])
def test_the_full_grid_has_36_runs_and_starts_with_the_cheapest(vseg, name):
    runs = vseg("ablate", name, "--dry-run", "--json").json()
    keys = "model.size", "model.patch", "model.decoder", "variant"
    cells = [tuple(each["parameters"][key] for key in keys) for each in runs]
    grid = itertools.product(("tiny", "base", "large"), (16, 8), ("linear", "mask"), ("frame", "no-mse", "mse"))
    assert sorted(cells) == sorted(grid)
    assert (cells[0], cells[-1]) == (("tiny", 16, "linear", "frame"), ("large", 8, "mask", "mse"))
    assert {each["status"] for each in runs} == {"planned"}


def test_the_make_target_adds_the_controls_and_narrows():
    where = {"cwd": Path(__file__).parents[2], "text": True}
    make = "make", "-s", "-o", ".venv/.installed", "ablation-cityscapes", f"VSEG={' '.join(VSEG)}", "DRY_RUN=1"
    listed = subprocess.check_output([*make, "ONLY=size=tiny patch=16", "SEEDS=2", "ARGS=--json"], **where)
    variants = [each["parameters"]["variant"] for each in json.loads(listed)]
    assert sorted(variants) == sorted(["frame", "no-mse", "mse", "no-history"] * 4)


def test_seeds_of_the_video_stage_can_share_a_baseline():
    cells = make_plan(expand(["camvid"]), {}, None)
    assert (len(cells), sum(cell.baseline is None for cell in cells)) == (20, 2)


def test_a_sweep_as_people_save_it(vseg, tmp_path):
    (tmp_path / "clean.yaml").write_text(SWEEP)
    (tmp_path / "é.yaml").write_bytes(SWEEP.replace("0.0005", "5e-4").replace("\n", "\r\n").encode("utf-8-sig"))
    clean, saved = (vseg("ablate", tmp_path / name, "--dry-run", "--json").json() for name in ("clean.yaml", "é.yaml"))
    assert [each["name"] for each in saved] == [each["name"] for each in clean]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("parameters", "paramters", "Did you mean 'parameters'"),
        ("optimizer.lr", "optimizer.rl", "Unknown key 'optimizer.rl'"),
        ("optimizer.lr", "config", "'config' is repeated"),
        ("grid", "bayes", "wandb agent"),
        ("program: vseg", "command: [touch, ran]", "the command must be"),
    ],
)
def test_a_bad_sweep_is_explained(vseg, tmp_path, old, new, words):
    (tmp_path / "bad.yaml").write_text(SWEEP.replace(old, new))
    result = vseg("ablate", tmp_path / "bad.yaml", "--dry-run")
    assert (result.status, words in result.err) == (2, True), result.err


def test_a_grid_of_billions_is_refused_within_a_cap_on_memory_and_time(tmp_path):
    axes = "".join(f"  key{number}: {{values: {list(range(10))}}}\n" for number in range(10))
    (tmp_path / "huge.yaml").write_text(SWEEP + axes)
    capped = "bash", "-c", 'ulimit -d 3000000 -t 30; exec "$@"', "-", *VSEG
    assert "20,000,000,000 runs" in run(*capped, "ablate", tmp_path / "huge.yaml", "--dry-run", status=2)


def test_a_cell_gets_only_gpus_that_divide_its_batch_and_the_rest_take_other_cells(monkeypatch, tmp_path):
    monkeypatch.setattr(runner, "start_logged", lambda command, log, env: (command[-1], env["CUDA_VISIBLE_DEVICES"]))
    frame, *videos = make_plan(expand(["cityscapes"], ["size=tiny", "patch=16", "decoder=linear"]), {}, None)
    machine, running = runner.ThisMachine(["a", "b", "c", "d", "e"], jobs=1), {}
    for cell in (frame, *videos):
        cell.log = tmp_path / "log"
    running[frame] = machine.start(frame, ["fit"], running)  # a batch of 8
    running[videos[0]] = machine.start(videos[0], ["fit"], running)  # a batch of 1
    assert list(running.values()) == [("--trainer.devices=4", "a,b,c,d"), ("--trainer.devices=1", "e")]
    assert machine.start(videos[1], ["fit"], running) is None
    del running[frame]
    assert machine.start(videos[1], ["fit"], running) == ("--trainer.devices=1", "a")
