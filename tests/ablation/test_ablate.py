"""Grids that really run."""

import json
import signal

import layouts
import pytest
from commands import VSEG, finish, start, wait_for
from tiny import QUICK, SHRUNK

from videosegmenter.ablation.slurm import Task
from videosegmenter.training import fit
from videosegmenter.training.store import Run

PAIR = "--only", "decoder=linear", "variant=mse"


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")


def statuses(result):
    return [each["status"] for each in json.loads(result.out)]


def test_a_grid_runs_once_and_knows_what_has_changed(vseg, tmp_path, monkeypatch):
    root, runs = layouts.cityscapes(tmp_path / "data"), tmp_path / "runs"
    command = "ablate", "cityscapes", "--data.root", root, *SHRUNK, *PAIR, "size=tiny", "patch=16", "--json"
    first = vseg(*command, "--out", runs).json()
    assert [(each["parameters"]["variant"], each["status"]) for each in first] == [("frame", "done"), ("mse", "done")]
    assert "Beside the published figures" in (runs / "report.html").read_text()

    command = *command, "--out", runs.rename(tmp_path / "moved")
    again = vseg(*command, "--trainer.devices", "2").json()
    assert [(each["status"], each["metrics"]) for each in again] == [("reused", each["metrics"]) for each in first]
    assert statuses(vseg(*command, "--dry-run", "--model.mse_weight", "1")) == ["reused", "planned"]
    assert statuses(vseg(*command, "--dry-run", "--baseline.optimizer.lr", "1")) == ["planned", "planned"]

    monkeypatch.setattr(fit, "code_digest", lambda _: "changed")
    assert "--stale keep" in vseg(*command).err
    assert statuses(vseg(*command, "--dry-run", "--stale", "keep")) == ["reused", "reused"]
    assert statuses(vseg(*command, "--dry-run", "--stale", "repeat")) == ["planned", "planned"]


def test_a_failed_cell_is_reported_and_the_others_go_on(vseg, toy, tmp_path):
    (tmp_path / "sweep.yaml").write_text(
        "method: grid\nparameters:\n  config: {value: toy/segmenter}\n  optimizer.lr: {values: [1.0e+30, 0.01]}"
    )
    options = "--data.root", toy, "--out", tmp_path, *QUICK, "--optimizer.name", "sgd", "--jobs", "2", "--json"
    result = vseg("ablate", tmp_path / "sweep.yaml", *options)
    failed, done = json.loads(result.out)
    assert (result.status, failed["status"], done["status"]) == (1, "failed", "done")
    assert "diverged" in failed["reason"]
    assert failed["log"] in result.err
    assert (tmp_path / "report.html").exists()


def endless(toy):
    return "--data.root", str(toy), *QUICK, "--trainer.max_steps", "100000", "--trainer.checkpoint_minutes", "0"


def test_a_stopped_grid_stops_its_cell_and_does_not_exit_0(toy, tmp_path):
    process = start(*VSEG, "ablate", "toy", *PAIR, "--out", tmp_path, *endless(toy))
    wait_for(lambda: list(tmp_path.glob("*/resume.ckpt")), process)
    process.send_signal(signal.SIGTERM)
    assert "The same command goes on" in finish(process, 143)
    (log,) = tmp_path.glob("logs/*.log")
    assert "Stopped and saved" in log.read_text()


def test_cells_run_through_submitit(vseg, toy, tmp_path):
    result = vseg("ablate", "toy", *PAIR, "--data.root", toy, "--out", tmp_path, *QUICK, "--cluster", "local", "--json")
    assert statuses(result) == ["done", "done"]
    assert len(list(tmp_path.glob("logs/submitit/*_result.pkl"))) == 2


def test_a_preempted_job_saves_and_asks_for_the_same_command_again(toy, tmp_path):
    task = Task([*VSEG, "fit", "--config", "toy/segmenter", "--out", str(tmp_path), *endless(toy)], tmp_path / "log")
    task.process = start(*task.command)
    wait_for(Run(tmp_path).resume_file.exists, task.process)
    assert task.checkpoint().function.command == task.command
    assert "Stopped and saved" in finish(task.process, 143)
