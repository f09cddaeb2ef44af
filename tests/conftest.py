import os

os.environ["HF_HUB_OFFLINE"] = "1"
for name in ("VSEG_DATA", "VSEG_RUNS", "WANDB_SWEEP_ID"):
    os.environ.pop(name, None)

import json  # noqa: E402
from pathlib import Path  # noqa: E402
from typing import NamedTuple  # noqa: E402

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402
from tiny import MODELS, QUICK, tiny_checkpoint  # noqa: E402

from videosegmenter.cli.main import main  # noqa: E402
from videosegmenter.data.toy import write_toy  # noqa: E402

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def vseg(capsys):
    """Call the real command in this process."""

    def call(*args):
        capsys.readouterr()
        status = main([str(arg) for arg in args])
        return Result(status, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def shared():
    """The folder of real samples beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """Toy data: 4 train and 3 val videos of 9 frames. Read only."""
    root = tmp_path_factory.mktemp("toy")
    write_toy(root, episodes={"train": 4, "val": 3}, length=9)
    return root


@pytest.fixture(scope="session")
def toy_runs(toy, tmp_path_factory):
    """A folder with two briefly trained runs, `frame` and `video`. Read only."""
    runs = tmp_path_factory.mktemp("runs")
    common = ["--data.root", str(toy), *QUICK, "--trainer.max_steps", "40"]
    assert main(["fit", "--config", "toy/segmenter", "--out", str(runs / "frame"), *common]) == 0
    assert main(["fit", "--config", "toy/videosegmenter", "--out", str(runs / "video"), *common]) == 0
    return runs


@pytest.fixture(params=MODELS, scope="session")
def any_checkpoint(request, tmp_path_factory):
    """The path of a checkpoint with the toy classes and random weights, once for every kind of model."""
    path = tmp_path_factory.mktemp("model") / "model.ckpt"
    tiny_checkpoint(**MODELS[request.param]).write(path)
    return path
