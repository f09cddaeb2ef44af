import json
import shutil
import subprocess
import sys

import cv2
import layouts
import numpy as np
import pytest
from layouts import save, save_indexed
from oracles import cityscapes_scores
from PIL import Image

from videosegmenter.data.index import load_index
from videosegmenter.inference.score import score


@pytest.fixture
def run_score(vseg, tmp_path):
    def call(dataset, *more, root=tmp_path / "data", predictions=tmp_path / "masks"):
        return vseg("score", "--dataset", dataset, "--data.root", root, "--predictions", predictions, "--json", *more)

    return call


@pytest.fixture
def davis(tmp_path):
    """Generated DAVIS, with its own truth as the predictions."""
    layouts.davis2016(tmp_path / "data")
    return shutil.copytree(tmp_path / "data" / "Annotations" / "480p", tmp_path / "masks")


def patches(rng, values):
    return cv2.resize(rng.choice(values, (7, 11)).astype(np.uint16), (96, 64), interpolation=cv2.INTER_NEAREST)


@pytest.mark.parametrize("seed", range(4))
def test_cityscapes_equals_the_official_script(run_score, tmp_path, seed):
    pytest.importorskip("cityscapesscripts")
    rng = np.random.default_rng(seed)
    for number in range(3):
        ids = patches(rng, rng.choice(34, 12))
        instances = np.where((ids >= 24) & patches(rng, [0, 1, 1]).astype(bool), ids * 1000 + patches(rng, 3), ids)
        guesses = np.roll(patches(rng, [i for i in range(34) if i not in (29, 30)]), 3, axis=1)
        prediction = np.where((rng.random(ids.shape) < 0.3) | np.isin(ids, (29, 30)), guesses, ids)
        stem = f"ulm_{number:06d}_000019"
        save(tmp_path / f"data/gtFine/val/ulm/{stem}_gtFine_labelIds.png", ids.astype(np.uint8))
        save(tmp_path / f"data/gtFine/val/ulm/{stem}_gtFine_instanceIds.png", instances)
        save(tmp_path / f"masks/any/depth/{stem}_leftImg8bit.png", prediction.astype(np.uint8))
    ours = run_score("cityscapes").json()
    for key, expected in cityscapes_scores(tmp_path / "data", tmp_path / "masks").items():
        got = {name: v for name, v in ours[key].items() if v is not None} if isinstance(expected, dict) else ours[key]
        assert got == pytest.approx(expected, abs=1e-7), key


def test_cityscapes_train_ids_are_questioned_unless_they_come_with_the_palette(run_score, tmp_path):
    index = load_index("cityscapes", layouts.cityscapes(tmp_path / "data", sequences=False), "val")
    for frame in index.labelled():
        ids = frame.label.read() % 255
        save(tmp_path / "masks" / f"{frame.name}.png", ids)
        save_indexed(tmp_path / "ours" / f"{frame.name}.png", ids, index.classes.palette)
    assert "ignored value" in run_score("cityscapes").err
    assert run_score("cityscapes", predictions=tmp_path / "ours").json()["miou"] == 100
    save(tmp_path / "masks" / f"{frame.name}_again.png", ids)
    assert "both claim" in run_score("cityscapes").err


@pytest.mark.parametrize("method", ["osvos", "ground_truth"])
def test_davis_matches_the_published_scores(shared, method):
    """`benchmarks/davis_published.py` compares all the sequences; these are the quick ones, and one with thin lines."""
    root = shared / "davis2016-oracle"
    published = json.loads((root / "published.json").read_text())[method]
    names = ["car-shadow", "drift-chicane", "scooter-black"] if method == "osvos" else ["kite-surf"]
    folder = root / ("Results/osvos" if method == "osvos" else "Annotations/480p")
    scores = score(load_index("davis2016", root, "val", videos=names), folder, workers=1)
    for name in names:
        ours = scores.metrics["sequences"][name]
        assert ours["t_mean"] / 100 == pytest.approx(published[name]["T"]["mean"], abs=0.02)
        for measure in {"J", "F"} & published[name].keys():
            theirs, frames = published[name][measure], scores.arrays[measure.lower()][scores.arrays["video"] == name]
            assert frames[1:-1] == pytest.approx(theirs["per_frame"], abs=1e-4)
            for kind in ("mean", "recall", "decay"):
                assert ours[f"{measure.lower()}_{kind}"] / 100 == pytest.approx(theirs[kind], abs=1e-4)


def test_davis_leaves_out_the_end_frames_and_unstable_sequences(run_score, davis):
    for frame in ("00000", "00006"):
        save(davis / "blackswan" / f"{frame}.png", np.zeros((64, 96), np.uint8))
    scores = run_score("davis2016").json()
    assert scores["j_mean"] == scores["f_mean"] == 100 > scores["miou"]
    assert scores["t_mean"] == pytest.approx(scores["sequences"]["blackswan"]["t_mean"])
    assert scores["t_mean"] != pytest.approx(scores["sequences"]["dog"]["t_mean"])


@pytest.mark.parametrize("form", ["1", "P", "RGB", "I;16", "ones"])
def test_any_value_but_zero_is_the_object(run_score, davis, form):
    for path in davis.rglob("*.png"):
        mask = np.array(Image.open(path).convert("L")) // 255
        if form == "P":
            save_indexed(path, mask * 2, [(9, 9, 9), (0, 0, 0), (0, 128, 0)])
        else:
            save(
                path,
                {
                    "1": mask > 0,
                    "RGB": np.dstack([0 * mask, 128 * mask, 0 * mask]),
                    "I;16": mask.astype(np.uint16) * 255,
                    "ones": mask,
                }[form],
            )
    assert run_score("davis2016").json()["miou"] == 100


def test_only_tc_needs_the_images(run_score, davis, tmp_path):
    whole = run_score("davis2016").json()
    assert whole["tc_pairs"] == 12
    assert "DIS" in whole["tc_flow"]
    shutil.rmtree(tmp_path / "data" / "JPEGImages")
    assert run_score("davis2016").json() == {key: value for key, value in whole.items() if not key.startswith("tc")}


def test_workers_change_nothing(run_score, davis):
    assert run_score("davis2016", "--workers", 2).json() == run_score("davis2016", "--workers", 1).json()


def test_scoring_does_not_load_pytorch():
    code = "import sys, videosegmenter.inference.score, videosegmenter.cli.printing; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: save(path, np.zeros((32, 48), np.uint8)), "is 48x32, but"),
        (lambda path: save(path, np.zeros((64, 96), np.uint8), format="JPEG"), "is a JPEG"),
        (lambda path: path.write_bytes(path.read_bytes()[:60]), "damaged"),
    ],
)
def test_a_bad_prediction_is_an_error(run_score, davis, spoil, words):
    spoil(davis / "dog" / "00002.png")
    result = run_score("davis2016")
    assert (result.status, result.out) == (2, "")
    assert "dog/00002.png" in result.err
    assert words in result.err
    assert run_score("davis2016", "--sequences", "blackswan").json()["frames"] == 7


def test_one_sequence_never_stands_in_for_another(run_score, davis):
    shutil.rmtree(davis / "dog")
    assert "dog/00000.png is missing" in run_score("davis2016", "--sequences", "dog").err
    assert "Did you mean 'dog'" in run_score("davis2016", "--sequences", "dgo").err


def test_vspw_equals_the_definitions_written_out(run_score, tmp_path):
    root, rng = layouts.vspw(tmp_path / "data"), np.random.default_rng(0)
    loose, strict, pairs = {8: [], 16: []}, {8: [], 16: []}, []
    for video in (root / "val.txt").read_text().split():
        paths = sorted((root / "data" / video / "mask").iterdir())
        raw = np.array([Image.open(path) for path in paths])
        predicted = np.where(rng.random(raw.shape) < 0.02, 7, np.where(np.isin(raw, (0, 255)), 0, raw - 1))
        for path, mask in zip(paths, predicted, strict=True):
            save(tmp_path / "masks" / video / path.name, mask.astype(np.uint8))
        valid = ~np.isin(raw, (0, 255))
        pairs.append((raw[valid] - 1, predicted[valid]))
        for n in loose:
            windows = [np.s_[start : start + n] for start in range(len(raw) - n + 1)]
            steady = [(raw[w] == raw[w][0]).all(axis=0) for w in windows]
            loose[n] += [
                (predicted[w] == predicted[w][0]).all(axis=0)[s].mean()
                for w, s in zip(windows[:-1], steady, strict=False)
            ]
            right = [
                (predicted[w] == raw[w] - 1).all(axis=0)[s & valid[w][0]].mean()
                for w, s in zip(windows, steady, strict=True)
            ]
            strict[n].append(np.mean(right))
    scores = run_score("vspw").json()
    for n in loose:
        assert scores[f"mvc{n}"] == pytest.approx(100 * np.mean(loose[n]))
        assert scores[f"mvc{n}_strict"] == pytest.approx(100 * np.mean(strict[n]))
    truth, guess = np.concatenate(pairs, axis=1)
    present = [((truth == c) & (guess == c)).sum() / ((truth == c) | (guess == c)).sum() for c in np.unique(truth)]
    assert scores["miou"] == pytest.approx(100 * np.mean(present))  # class 7 is predicted, never true, and left out
