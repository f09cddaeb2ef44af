"""Reports of run folders whose scores are set by the test."""

import csv
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pytest

from videosegmenter.metrics.counts import overlap_scores
from videosegmenter.report import tables
from videosegmenter.report.published import published
from videosegmenter.report.runs import load_studies
from videosegmenter.training.experiment import resolve

NAMES = ["a", "b", "c", "d", "e"]


@pytest.fixture
def make(toy_runs, tmp_path):
    """Write a run whose every class has about this IoU, and return its name."""

    def write(iou, seed=0, baseline=None, experiment="toy", names=NAMES, history=20, **overrides):
        name = f"run{len(list(tmp_path.iterdir()))}"
        folder = shutil.copytree(toy_runs / "frame", tmp_path / name, ignore=shutil.ignore_patterns("*.ckpt"))
        overrides = {"variant": "mse" if baseline else "frame", "seed": seed} | overrides
        record = json.loads((folder / "run.json").read_text()) | {"key": name, "weights": name}
        record |= {"baseline_key": baseline, "baseline_weights": baseline, "variant": overrides["variant"]}
        record["recipe"] = resolve(f"{experiment}/videosegmenter", overrides).config.recipe()
        noise = np.random.default_rng(list(name.encode())).integers(-5, 6, (10, 5))
        hits = 100 * iou + 100 * np.arange(-5, 5)[:, None] + noise
        counts = np.stack([hits, np.full_like(hits, 10_000), hits], axis=1)
        np.savez(folder / "counts.npz", video=np.arange(10), counts=counts, confusion=np.eye(5))
        metrics = overlap_scores(counts.sum(axis=0), names) | {"frames": 10, "frames_with_history": history}
        (folder / "metrics.json").write_text(json.dumps(metrics))
        (folder / "run.json").write_text(json.dumps(record))
        return name

    return write


def verdicts(folder):
    (study,) = load_studies(folder)
    table = tables.comparisons(study)
    return {(line.model.split()[-1].strip("()"), line.against): line.verdict for line in table.itertuples()}


def test_a_gain_that_the_control_shares_is_not_put_down_to_history(make, tmp_path):
    for seed, luck in enumerate((0, 5, -5)):
        frame = make(60 + luck, seed)
        make(62 + luck, seed, frame)
        make(62 + luck, seed, frame, variant="no-history")
        make(58 + luck, seed, frame, variant="no-mse")
    found = verdicts(tmp_path)
    assert (found["mse", "frame model"], found["mse", "no-history control"]) == ("better", "not shown")
    assert (found["no-mse", "frame model"], found["no-mse", "no-history control"]) == ("worse", "worse")
    frame_row = tables.scores(load_studies(tmp_path)[0]).iloc[0]
    assert (frame_row["seeds"], frame_row["mIoU"], frame_row["mIoU sd"]) == pytest.approx((3, 59.5, 5), abs=0.02)


def test_a_learned_module_is_set_against_one_run_of_each_moving_average(make, tmp_path):
    frame = make(60)
    make(61, 0, frame, variant="average")
    make(65, 0, frame, variant="warped-average")
    for seed in range(3):
        make(63, seed, frame, variant="recurrent")
    found = verdicts(tmp_path)
    assert (found["recurrent", "average of 0.3"], found["recurrent", "warped average of 0.5"]) == ("better", "worse")


def test_one_seed_gives_no_verdict_however_often_it_is_copied_and_a_missing_control_is_marked(make, tmp_path):
    video = make(90, baseline=make(60))
    shutil.copytree(tmp_path / video, tmp_path / "copy")
    assert list(verdicts(tmp_path).values()) == ["no verdict: one seed", "missing: not among these runs"]


def test_stills_give_no_verdict_on_time(make, tmp_path):
    for seed in range(3):
        make(70, seed, make(60, seed, history=0), history=0)
    assert verdicts(tmp_path)["mse", "frame model"] == "no verdict: no scored frame has a past"


def test_effects_come_from_matched_pairs_and_count_baselines_as_the_seeds_of_a_decoder(make, tmp_path):
    for decoder, level in (("linear", 60), ("mask", 70)):
        frame = make(level, **{"model.decoder": decoder})
        for seed in range(3):
            make(level + 1, seed, frame, **{"model.decoder": decoder})
            make(level, seed, frame, variant="no-mse", **{"model.decoder": decoder})
    make(10, **{"model.decoder": "mask", "model.patch": 16, "baseline.optimizer.lr": 1})  # like no other row
    effects = tables.effects(load_studies(tmp_path)[0]).set_index("setting")
    assert set(effects.index) == {"model.decoder", "model.mse_weight", "model.temporal"}
    decoder, mse = (effects.loc[f"model.{key}"] for key in ("decoder", "mse_weight"))
    assert (decoder.pairs, round(decoder.difference, 1), decoder.verdict) == (3, 10, "no verdict: one seed")
    assert (mse.pairs, round(mse.difference, 1), mse.seeds, mse.verdict) == (2, 1, 3, "better")


def test_other_validation_data_is_never_compared(make, tmp_path):
    make(60)
    make(70, **{"data.val_split": "train"})
    assert [study.title for study in load_studies(tmp_path)] == ["toy, train", "toy, val"]


def test_published_figures_stand_beside_ours_with_the_departures(make, tmp_path):
    options = {"experiment": "synpick", "model.size": "base", "model.patch": 8}
    make(50, baseline=make(40, **options), variant="no-mse", **options | {"data.history": "synthetic"})
    line = published(load_studies(tmp_path)[0]).table.iloc[-1]
    assert (line["published mIoU"], round(line["our mIoU"], 1)) == (87.5, 49.5)
    assert "data.history synthetic for real" in line["how ours differs"]
    assert "BOP" in line["how ours differs"]


def test_uavid_has_the_slides_eight_classes(make, tmp_path):
    make(50, experiment="uavid", names=["building", "tree", "clutter", "road", "human"])
    table = published(load_studies(tmp_path)[0]).table
    assert list(table.iloc[4]) == ["DCCAE", "published", 76.1, 71.3, 43.2, 65.7, 36.1, 12.1, 45.8, 0.0, 43.78]
    assert (table.iloc[5]["source"], round(table.iloc[5]["human"])) == ("measured", pytest.approx(49.5, abs=0.6))


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_names_stay_text_in_a_page_that_stands_alone(make, tmp_path, vseg):
    names = ["<script>alert(1)</script>", "=cmd|' /C calc'!A0", r"\input{x} 5% $\bad_$", "[é] 车", "_"]
    video = make(70, baseline=make(60, names=names), names=names)
    (tmp_path / video).rename(tmp_path / "<b>run")
    assert vseg("report", tmp_path, "--out", tmp_path / "out" / "r.html").status == 0
    page = Page((tmp_path / "out" / "r.html").read_text())
    assert all(name in page.text for name in [*names, "<b>run"])
    assert not page.tags & {"script", "b", "link"}
    assert len(page.links) >= 6
    assert all(link.startswith("data:image/") for link in page.links)
    lines = csv.DictReader((tmp_path / "out" / "r-classes.csv").read_text().splitlines())
    assert [line["class"] for line in lines] == [names[0], f"'{names[1]}", *names[2:]]
    assert r"\textbackslash{}input\{x\} 5\% \$\textbackslash{}bad\_\$ & " in (tmp_path / "out" / "r.tex").read_text()


def test_mistakes_are_explained(vseg, make, tmp_path):
    assert "holds no finished run" in vseg("report", tmp_path).err
    video = make(70, baseline=make(60))
    assert "ends in .html" in vseg("report", tmp_path, "--out", tmp_path / video / "metrics.json").err
    (tmp_path / video / "counts.npz").write_bytes(b"PK")
    assert "counts.npz is missing or damaged" in vseg("report", tmp_path).err


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb")), ids=lambda p: p.stem
)
def test_a_notebook_runs_on_any_folder_of_runs_and_draws(path, toy_runs, monkeypatch):
    monkeypatch.setenv("VSEG_RUNS", str(toy_runs))
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    nbclient.execute(notebook)
    assert any("image/png" in output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", []))
