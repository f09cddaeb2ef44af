"""Two processes on the CPU, joined by gloo over loopback."""

import socket
import sys

import pytest
import torch
from commands import VSEG, finish, run, start
from tiny import QUICK

from videosegmenter.inference.checkpoint import Checkpoint

SGD = ["--optimizer.name", "sgd", "--optimizer.lr", "0.1", "--optimizer.warmup_steps", "0"]


def video_fit(toy, out):
    frame = [word.replace("--", "--baseline.") for word in SGD]
    return "fit", "--config", "toy/videosegmenter", "--data.root", toy, "--out", out / "video", *QUICK, *SGD, *frame


def torchrun():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    where = "--master-addr=127.0.0.1", f"--master-port={port}"
    return [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *where, "-m", "videosegmenter"]


@pytest.mark.parametrize("launcher", [lambda: VSEG, torchrun], ids=["vseg", "torchrun"])
def test_two_ranks_train_both_models_as_one_does(vseg, toy, tmp_path, launcher):
    run(*launcher(), *video_fit(toy, tmp_path / "two"), "--trainer.devices", "2")
    assert vseg(*video_fit(toy, tmp_path / "one")).status == 0
    one, two = (Checkpoint.read(tmp_path / name / "video").weights for name in ("one", "two"))
    torch.testing.assert_close(two, one, atol=1e-5, rtol=1e-4)
    assert two["temporal.slot_embed"].any()


def test_scores_are_identical_on_one_and_two_ranks(toy_runs):
    command = *VSEG, "evaluate", toy_runs / "video", "--json", "--trainer.devices"
    one, two = (text[text.index("{") :] for text in map(finish, [start(*command, count) for count in (1, 2)]))
    assert one == two
    assert '"frames": 27' in two  # three videos of nine


def test_a_dccae_pretrains_and_trains_on_two_ranks_in_bf16(toy, tmp_path):
    options = "--trainer.devices=2", "--trainer.precision=bf16-mixed", "--loss.joint=false", "--loss.pretrain_share=0.5"
    run(
        *VSEG,
        "fit",
        "-c",
        "toy/dccae",
        "--data.root",
        toy,
        "--out",
        tmp_path,
        *QUICK,
        "--trainer.max_steps=4",
        *options,
    )
    weights = Checkpoint.read(tmp_path).weights
    assert all(value.isfinite().all() for value in weights.values())
    assert weights["temporal.canonical.correlations"].min() > 0


def test_two_commands_at_once_train_their_baseline_once(toy, tmp_path):
    command = *VSEG, "fit", "--config", "toy/videosegmenter", "--data.root", toy, "--runs", tmp_path, *QUICK
    output = "".join(map(finish, [start(*command, "--variant", variant) for variant in ("mse", "no-mse")]))
    (frame,) = tmp_path.glob("*-frame-*")
    assert (output.count(f"Training {frame}"), output.count(f"Reusing the finished run {frame}")) == (1, 1)
