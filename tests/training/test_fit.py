"""`vseg fit`, through the real command."""

import csv
import json
import shutil

import layouts
import numpy as np
import pytest
import torch
import yaml
from PIL import Image
from tiny import QUICK, SHRUNK

import videosegmenter
from videosegmenter.inference.checkpoint import Checkpoint
from videosegmenter.training import fit as fitting
from videosegmenter.training.layers import shipped


@pytest.fixture
def fit(vseg, toy, tmp_path):
    def call(*options, config="toy/segmenter", out="run", root=toy):
        return vseg("fit", "--config", config, "--data.root", root, "--out", tmp_path / out, *QUICK, *options)

    return call


def weights(run):
    return Checkpoint.read(run).weights


@pytest.mark.parametrize("name", shipped("experiments"))
def test_every_shipped_experiment_trains_and_scores(vseg, tmp_path, name):
    root = layouts.LAYOUTS[name.split("/")[0]](tmp_path / "data")
    scores = vseg("fit", "--config", name, "--data.root", root, "--out", tmp_path / "run", *SHRUNK, "--json").json()
    assert 0 <= scores["miou"] <= 100
    assert vseg("evaluate", tmp_path / "run", "--json").json() == scores


def test_synpick_trains_in_the_bop_layout(vseg, tmp_path):
    options = "--data.root", layouts.synpick_bop(tmp_path / "data"), "--out", tmp_path / "run", *SHRUNK, "--json"
    assert len(vseg("fit", "--config", "synpick/videosegmenter", *options).json()["iou"]) == 22


def test_a_finished_run_learned_and_holds_what_the_docs_say(toy_runs):
    run = toy_runs / "frame"
    kept = {"config.yaml", "model.ckpt", "metrics.json", "history.csv", "run.json", "counts.npz", "filmstrip.npz"}
    assert {path.name for path in run.glob("[!.]*")} == kept
    first, last = csv.DictReader((run / "history.csv").read_text().splitlines())
    assert (first["step"], last["step"]) == ("20", "40")
    assert float(last["loss"]) < 0.7 * float(first["loss"])
    assert torch.load(run / "model.ckpt", weights_only=True)["format_version"] == 1


def test_a_video_run_keeps_its_baselines_weights_and_stands_alone(toy_runs, tmp_path):
    frame, video = weights(toy_runs / "frame"), weights(toy_runs / "video")
    assert all(torch.equal(video[key], value) for key, value in frame.items())
    assert sorted(path.name for path in toy_runs.iterdir()) == ["frame", "video"]  # the baseline was found, not trained
    shutil.copy(toy_runs / "video" / "model.ckpt", tmp_path / "alone.ckpt")
    assert videosegmenter.load(tmp_path / "alone.ckpt").segment(np.zeros((40, 50, 3), np.uint8)).shape == (40, 50)


def test_the_saved_config_repeats_the_run_and_a_seed_changes_it(fit, vseg, tmp_path):
    fit()
    assert vseg("fit", "--config", tmp_path / "run" / "config.yaml", "--out", tmp_path / "again").status == 0
    fit("--seed", "1", out="other")
    first, again, other = (Checkpoint.read(tmp_path / name).digest() for name in ("run", "again", "other"))
    assert first == again != other


@pytest.mark.parametrize("option", ["--trainer.accumulate_grad_batches=2", "--trainer.gradient_checkpointing=true"])
def test_saving_memory_changes_no_weight(fit, tmp_path, option):
    sgd = "--optimizer.name", "sgd", "--optimizer.lr", "0.5", "--optimizer.warmup_steps", "0"
    fit(*sgd)
    fit(*sgd, option, out="other")
    torch.testing.assert_close(weights(tmp_path / "other"), weights(tmp_path / "run"), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("config", ["toy/videosegmenter", "toy/dccae", "toy/stream --variant=recurrent"])
def test_bf16_trains_fp32_weights(fit, tmp_path, config):
    name, *options = config.split()
    assert fit("--trainer.precision", "bf16-mixed", "--json", *options, config=name).json()["miou"] >= 0
    assert all(value.dtype == torch.float32 and value.isfinite().all() for value in weights(tmp_path / "run").values())


def test_labels_that_are_all_void_give_no_nan(fit, tmp_path):
    root = layouts.camvid(tmp_path / "data")
    for path in (root / "trainannot").iterdir():
        Image.new("L", Image.open(path).size, 11).save(path)
    assert fit(*SHRUNK, config="camvid/segmenter", root=root).status == 0
    assert float(next(csv.DictReader((tmp_path / "run" / "history.csv").read_text().splitlines()))["loss"]) == 0


def test_a_run_is_reused_wherever_it_and_its_data_lie(fit, toy, tmp_path):
    fit()
    (tmp_path / "run").rename(tmp_path / "moved")
    result = fit("--trainer.devices", "2", out="moved", root=shutil.copytree(toy, tmp_path / "data"))
    assert (result.status, "Reusing" in result.err) == (0, True)


def test_a_run_is_never_overwritten_by_a_different_one(fit, toy, tmp_path):
    fit()
    before, root = (tmp_path / "run" / "model.ckpt").read_bytes(), shutil.copytree(toy, tmp_path / "data")
    Image.new("L", (96, 64), 1).save(next((root / "processed" / "train" / "masks").iterdir()))
    for result, reason in (
        (fit("--optimizer.lr", "1"), "optimizer.lr was 0.003"),
        (fit(root=root), "data has changed"),
    ):
        assert (result.status, reason in result.err) == (2, True)
    assert (tmp_path / "run" / "model.ckpt").read_bytes() == before


def test_the_user_chooses_what_happens_to_a_stale_run(fit, monkeypatch, tmp_path):
    fit()
    monkeypatch.setattr(fitting, "code_digest", lambda _: "changed")
    assert "--stale keep" in fit().err
    assert "Reusing" in fit("--stale", "keep").err
    assert "Training" in fit("--stale", "repeat").err
    assert len(list(tmp_path.glob(".replaced/*/model.ckpt"))) == 1
    assert "Reusing" in fit().err


def test_a_baseline_remembers_a_relative_data_root_in_full(fit, vseg, toy, tmp_path, monkeypatch):
    monkeypatch.chdir(toy.parent)
    fit(config="toy/videosegmenter", root=toy.name)
    monkeypatch.chdir(tmp_path)
    assert vseg("evaluate", next(tmp_path.glob("*-frame-*")), "--json").json()["frames"] == 27


def test_a_baseline_inherits_the_frame_settings_alone(fit, tmp_path):
    options = "--model.decoder", "mask", "--data.clip_length", "3", "--model.mse_weight", "1", "--seed", "4"
    assert fit(*options, config="toy/videosegmenter").status == 0
    (frame,) = tmp_path.glob("toy-*/config.yaml")
    config = yaml.safe_load(frame.read_text())
    assert (config["seed"], config["model"]["decoder"], config["trainer"]["max_steps"]) == (4, "mask", 2)
    assert (config["model"]["temporal"], config["data"]["clip_length"]) == (None, 1)


MISTAKES = {
    "--data.bach_size 2": "Did you mean 'batch_size'",
    "--model.decoder masks": "Did you mean 'mask'",
    "--model.predictor_layers 2": "Unknown key 'model.predictor_layers'",
    "--optimizer.lr fast": "optimizer.lr",
    "--data.root /no/such/folder": "/no/such/folder is not a folder",
    "--trainer.callbacks [{class_path:os.system}]": "Unknown key 'trainer.callbacks'",
    "--model.encoder os.system": "Unknown encoder",
    "--model.weights hf-hub:someone/model": "timm has no weights",
    "--model.encoder timm --model.backbone hf-hub:someone/model": "timm has no",
    "--data.crop 100000": "data.crop",
    "--data.clip_length 1000": "data.clip_length",
    "--variant nomse": "Did you mean 'no-mse'",
}


@pytest.mark.parametrize(("options", "words"), MISTAKES.items())
def test_a_mistake_is_named_before_training(fit, tmp_path, options, words):
    result = fit(*options.split())
    assert (result.status, words in result.err) == (2, True), result.err
    assert not (tmp_path / "run" / "model.ckpt").exists()


@pytest.mark.parametrize(
    ("baseline", "options", "words"),
    [
        ("video", [], "is a video model"),
        ("frame", ["--model.decoder", "mask"], "model.decoder linear"),
        ("no", [], "exist"),
    ],
)
def test_a_baseline_must_fit(fit, toy_runs, baseline, options, words):
    result = fit("--baseline", toy_runs / baseline, *options, config="toy/videosegmenter")
    assert (result.status, words in result.err) == (2, True), result.err


def test_a_baseline_of_other_classes_is_refused(fit, toy_runs, tmp_path):
    result = fit(
        "--baseline", toy_runs / "frame", config="camvid/videosegmenter", root=layouts.camvid(tmp_path / "data")
    )
    assert (result.status, "other classes" in result.err) == (2, True)


CLEAN = "extends: toy/segmenter\noptimizer:\n  lr: 0.0005\ndata:\n  root: {root}\n"
SAVED = {
    "crlf and byte-order mark": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "exponent": lambda text: text.replace("0.0005", "5e-4").encode(),
    "dotted key": lambda text: text.replace("optimizer:\n  lr", "optimizer.lr").encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_experiments_as_people_save_them(vseg, tmp_path, monkeypatch, save):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clean.yaml").write_text(CLEAN.format(root=tmp_path / "vidéo 视频"), "utf-8")
    expected = vseg("fit", "--config", "clean.yaml", "--print_config")
    for root in ("~/vidéo 视频", "vidéo 视频"):
        (tmp_path / "é.yaml").write_bytes(save(CLEAN.format(root=root)))
        assert vseg("fit", "--config", "~/é.yaml", "--print_config") == expected
    assert yaml.safe_load(expected.out)["optimizer"]["lr"] == 0.0005


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seed: 1\nseed: 2", "'seed' is repeated"),
        ("optimizer: {lr: 1}\noptimizer.lr: 2", "'optimizer.lr' is given twice"),
        ("modle: {}", "Did you mean 'model'"),
        ("seed: !!python/object/apply:os.mkdir [ran]", "not valid YAML"),
        ("model: {class_path: os.mkdir, init_args: {path: ran}}", "Unknown key"),
        ("a: &a [1, 1]\nb: [*a, *a]\nc: &c {d: *c}", "alias"),
    ],
)
def test_a_bad_experiment_file_is_explained_and_runs_nothing(vseg, tmp_path, monkeypatch, text, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.yaml").write_text(f"extends: toy/segmenter\n{text}")
    result = vseg("fit", "--config", "bad.yaml", "--print_config")
    assert (result.status, words in result.err) == (2, True), result.err
    assert not (tmp_path / "ran").exists()


def test_json_is_alone_on_standard_output(fit, tmp_path):
    assert json.loads(fit("--json").out) == json.loads((tmp_path / "run" / "metrics.json").read_text())
