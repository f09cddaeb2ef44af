"""The example plug-in, installed as its own package and used as the docs say."""

import json
import sys
from pathlib import Path

import pytest
from commands import VSEG, run
from tiny import QUICK

PROJECT = Path(__file__).parents[1]
EXAMPLE = PROJECT / "examples" / "plugin"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, EXAMPLE)
    return {"PYTHONPATH": str(site)}


def test_its_module_passes_the_contract(installed):
    contract = "pytest", "-q", "-p", "no:cacheprovider", "tests/models/test_contract.py", "-k", "forecast"
    assert "5 passed" in run(sys.executable, "-m", *contract, env=installed, cwd=PROJECT)


def test_its_module_is_swept_reported_and_reloaded_on_an_existing_baseline(installed, vseg, toy, tmp_path):
    data = "--data.root", toy, *QUICK
    assert vseg("fit", "--config", "toy/segmenter", "--out", tmp_path / "frame", *data).status == 0
    run(*VSEG, "ablate", EXAMPLE / "sweep.yaml", "--out", tmp_path, *data, env=installed)
    frame, *swept = json.loads((tmp_path / "ablation.json").read_text())
    assert [(frame["name"], frame["status"]), *(cell["status"] for cell in swept)] == [
        ("frame", "reused"),
        *["done"] * 2,
    ]
    assert "model.forecast_weight,0.1,1.0" in (tmp_path / "report-effects.csv").read_text()
    folder = tmp_path / swept[0]["name"]
    assert "forecast" in (folder / "history.csv").read_text().splitlines()[0]
    output = run(*VSEG, "evaluate", folder, "--json", env=installed)
    assert json.loads(output[output.index("{") :]) == swept[0]["metrics"]
    assert "Unknown temporal 'forecast'" in vseg("evaluate", folder).err  # where the plug-in is not installed


def test_its_dataset_trains(installed, toy, tmp_path):
    run(*VSEG, "fit", "-c", EXAMPLE / "reversed-toy.yaml", "--data.root", toy, "--out", tmp_path, *QUICK, env=installed)
    assert json.loads((tmp_path / "metrics.json").read_text())["frames"] == 27
