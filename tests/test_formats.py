"""Run folders of every released format still open, whole.

The weights in `format-1/` are untrained views of one short list of random numbers, which keeps the files small.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import videosegmenter
from videosegmenter.inference.checkpoint import Checkpoint
from videosegmenter.report.runs import load_studies
from videosegmenter.training.experiment import resolve
from videosegmenter.training.store import Run

STORED = Path(__file__).parent / "format-1"
NAMES = ["dccae", "frame", "recurrent", "video", "select"]  # the last has two classes


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_checkpoint_gives_the_masks_that_it_gave(name):
    run = Run(STORED / name)
    assert Checkpoint.read(run.folder).digest() == run.record().weights
    model = videosegmenter.load(run.folder, "cpu")
    assert model.class_names == ["floor", "red", "green"][: 2 if name == "select" else 3]
    with np.load(run.filmstrip_file) as strip:
        assert len(np.unique(strip["masks"])) > 1
        assert np.mean(list(map(model.stream(), strip["frames"])) == strip["masks"]) > 0.998


def test_stored_runs_are_reported_and_their_configs_read(vseg, tmp_path, monkeypatch):
    study, other = sorted(load_studies(STORED), key=lambda study: -len(study.results))
    assert sorted(result.name for result in study.results) + [result.name for result in other.results] == NAMES
    assert study.result("video").baseline is study.result("frame")
    assert vseg("report", STORED, "--out", tmp_path / "report.html").status == 0
    monkeypatch.chdir(STORED)
    for name in NAMES:
        assert vseg("fit", "--config", f"{name}/config.yaml", "--print_config").status == 0


@pytest.mark.parametrize("name", NAMES)
def test_a_stored_config_still_names_its_own_run(name, monkeypatch):
    monkeypatch.chdir(STORED)
    assert resolve(f"{name}/config.yaml", {}).config.recipe() == Run(STORED / name).record().recipe


def test_a_newer_format_is_refused(vseg, tmp_path):
    run = Run(shutil.copytree(STORED / "frame", tmp_path / "run"))
    torch.save(torch.load(run.checkpoint_file) | {"format_version": 2}, run.checkpoint_file)
    run.record_file.write_text(json.dumps({"format_version": 2}))
    for result in (vseg("evaluate", run.folder), vseg("report", tmp_path)):
        assert (result.status, "has format version 2" in result.err, "Upgrade" in result.err) == (2, True, True)
