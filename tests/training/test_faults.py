"""Nothing finished is lost, nothing hangs, and the message says what to do."""

import os
import random
import resource
import shutil
import signal
import sys
import time
from pathlib import Path

import huggingface_hub.constants
import pytest
import torch
from commands import VSEG, finish, run, start, wait_for
from tiny import QUICK

from videosegmenter.cli.main import main
from videosegmenter.inference.checkpoint import Checkpoint
from videosegmenter.training.store import Run


def long_fit(toy, toy_runs, out):
    """A video run with stochastic depth, which saves after every step."""
    options = "--trainer.max_steps", "90", "--trainer.checkpoint_minutes", "0", "--model.corrector_layers", "2"
    where = "--data.root", toy, "--baseline", toy_runs / "frame", "--out", out
    return [str(word) for word in ("fit", "--config", "toy/videosegmenter", *where, *QUICK, *options)]


@pytest.fixture(scope="module")
def uninterrupted(toy, toy_runs, tmp_path_factory):
    out = tmp_path_factory.mktemp("whole")
    run(*VSEG, *long_fit(toy, toy_runs, out))
    return out


def test_a_run_that_is_stopped_and_killed_ends_with_the_same_weights(toy, toy_runs, uninterrupted, tmp_path):
    command, saved, moments = long_fit(toy, toy_runs, tmp_path), tmp_path / "resume.ckpt", random.Random(0)
    for number, status in ((signal.SIGTERM, 143), (signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGKILL, -9)):
        before = saved.exists() and saved.stat().st_mtime_ns
        process = start(*VSEG, *command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler))
        wait_for(lambda before=before: saved.exists() and saved.stat().st_mtime_ns != before, process)
        time.sleep(moments.uniform(0, 0.1))
        process.send_signal(number)
        assert ("The same command resumes" in finish(process, status)) == (status > 0)
    assert "Resuming at step" in run(*VSEG, *command)
    assert Checkpoint.read(tmp_path).digest() == Checkpoint.read(uninterrupted).digest()
    assert (tmp_path / "history.csv").read_text() == (uninterrupted / "history.csv").read_text()
    assert sorted(os.listdir(tmp_path)) == sorted(os.listdir(uninterrupted))


@pytest.mark.skipif(sys.platform != "linux", reason="finds the ranks in /proc")
def test_a_lost_rank_stops_the_other_and_the_run_resumes(toy, toy_runs, tmp_path, vseg):
    command = long_fit(toy, toy_runs, tmp_path)
    process = start(*VSEG, *command, "--trainer.devices", "2")
    wait_for((tmp_path / "resume.ckpt").exists, process)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    os.kill(int(children[-1]), signal.SIGKILL)
    assert "A process was lost" in finish(process, 1)
    result = vseg(*command)
    assert (result.status, "Resuming at step" in result.err) == (0, True)


def test_a_full_disk_leaves_no_broken_file(toy, tmp_path, vseg):
    command = "fit", "--config", "toy/segmenter", "--data.root", toy, "--out", tmp_path, *QUICK
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))  # the weights are larger
    try:
        result = vseg(*command)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.status, "Free some space" in result.err) == (1, True), result.err
    assert not list(tmp_path.glob("*.ckpt"))
    assert vseg(*command).status == 0


def test_a_truncated_checkpoint_is_named_and_kept(toy, toy_runs, tmp_path, vseg):
    folder = shutil.copytree(toy_runs / "frame", tmp_path / "run")
    cut = (folder / "model.ckpt").read_bytes()[:50_000]
    (folder / "model.ckpt").write_bytes(cut)
    command = "fit", "--config", folder / "config.yaml", "--out", folder
    for result in (vseg("evaluate", folder), vseg(*command)):
        assert (result.status, "model.ckpt is not a videosegmenter checkpoint, or it is damaged" in result.err) == (
            2,
            True,
        )
    (folder / "model.ckpt").rename(folder / "resume.ckpt")
    assert "resume.ckpt is not a videosegmenter checkpoint, or it is damaged. Delete it" in vseg(*command).err
    assert (folder / "resume.ckpt").read_bytes() == cut


def test_a_second_command_on_a_run_folder_is_refused(toy, tmp_path, vseg):
    with Run(tmp_path).locked(wait=False):
        result = vseg("fit", "--config", "toy/segmenter", "--data.root", toy, "--out", tmp_path, *QUICK)
    assert (result.status, "Another command is working" in result.err) == (2, True)


@pytest.mark.parametrize("config", ["toy/segmenter", "toy/dccae"])
def test_divergence_is_reported_and_leaves_no_model(toy, tmp_path, vseg, config):
    wild = "--optimizer.name", "sgd", "--optimizer.lr", "1e30", "--trainer.max_steps", "4"
    result = vseg("fit", "--config", config, "--data.root", toy, "--out", tmp_path, *QUICK, *wild)
    assert (result.status, "lower optimizer.lr" in result.err) == (2, True), result.err
    assert not (tmp_path / "model.ckpt").exists()


def test_weights_that_cannot_be_fetched_name_the_remedy(toy, tmp_path, vseg, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "empty"))  # and tests are offline
    common = "--data.root", toy, "--out", tmp_path / "out", "--model.size", "tiny"
    for result in (vseg("fit", "--config", "toy/segmenter", *common), vseg("ablate", "toy", *common)):
        assert (result.status, "vseg fetch" in result.err) == (2, True), result.err
    assert not (tmp_path / "out" / "logs").exists()


class Payload:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_checkpoint_cannot_run_code(toy_runs, tmp_path, capsys):
    content = torch.load(toy_runs / "frame" / "model.ckpt")
    torch.save(content | {"extra": Payload(tmp_path / "ran")}, tmp_path / "pickled.ckpt")
    content["spec"]["architecture"]["model"]["decoder"] = "os.mkdir"
    torch.save(content, tmp_path / "named.ckpt")
    assert [main(["evaluate", str(tmp_path / name)]) for name in ("pickled.ckpt", "named.ckpt")] == [2, 2]
    assert "Unknown decoder" in capsys.readouterr().err
    assert not (tmp_path / "ran").exists()


NO_NETWORK = """
import os, sys
def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print(event, flush=True)
        os._exit(99)
sys.addaudithook(refuse)
del os.environ["HF_HUB_OFFLINE"]
os.environ.pop("NO_ALBUMENTATIONS_UPDATE", None)
from videosegmenter.cli.main import main
toy, runs = sys.argv[1:]
assert not main(["fit", "-c", "toy/videosegmenter", "--data.root", toy, "--out", "video", "--trainer.max_steps", "1"])
assert not main(["predict", "video", toy + "/sample.mp4"])
assert not main(["report", runs])
assert "wandb" not in sys.modules
"""


def test_a_default_run_opens_no_connection(toy, tmp_path):
    assert "Report:" in run(sys.executable, "-c", NO_NETWORK, toy, tmp_path, cwd=tmp_path)
