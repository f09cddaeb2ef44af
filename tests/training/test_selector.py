"""The DAVIS recipe of the DCCAE, through the command."""

import csv

import layouts
import pytest
from tiny import SHRUNK

from videosegmenter.report.comparisons import CONTROL, FRAME_MODEL, references
from videosegmenter.report.runs import load_studies


def test_the_recipe_trains_with_its_controls_and_the_report_tells_them_apart(vseg, tmp_path):
    root, runs = layouts.davis2016(tmp_path / "data"), tmp_path / "runs"
    for variant in ("full", "fcn", "both", "no-history", "no-distractors"):
        command = "fit", "--config", "davis2016/dccae", "--variant", variant, "--out", runs / variant
        assert vseg(*command, "--data.root", root, *SHRUNK, "--model.patch", 8, "--json").json()["j_mean"] >= 0
        terms = next(csv.reader((runs / variant / "history.csv").read_text().splitlines()))
        assert ("objects" in terms) == (variant not in ("fcn", "both"))
    (study,) = load_studies(runs)
    rows = {row.results[0].name: row for row in study.rows}
    found = references(study, rows["full"])
    assert len(rows) == 5
    assert [found[kind][0][1].name for kind in (FRAME_MODEL, CONTROL)] == ["fcn", "no-history"]
    assert references(study, rows["no-distractors"])[CONTROL] == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [([], "needs two classes"), (["--data.distractors=0.5", "--data.history=real"], "needs data.history video")],
)
def test_what_a_selector_cannot_learn_from_is_refused(vseg, toy, tmp_path, options, cause):
    result = vseg("fit", "-c", "toy/dccae", "--data.root", toy, "--out", tmp_path, "--model.select=true", *options)
    assert (result.status, cause in result.err) == (2, True)
