"""The report's tables, as data frames of numbers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from videosegmenter.errors import UserError
from videosegmenter.metrics.titles import TITLES
from videosegmenter.report.comparisons import FRAME_MODEL, Pairs, compare, factors, measures, references
from videosegmenter.report.runs import Result, Study

SHOWN = "miou", "macc", "iiou", "mvc8", "tc", "j_mean", "f_mean", "t_mean"


def _spread(title: str, values: Iterable[float | None]) -> dict[str, float]:
    series = pd.Series(list(values), dtype=float)
    return {title: series.mean(), f"{title} sd": series.std()}


def scores(study: Study) -> pd.DataFrame:
    """List each row's mean and standard deviation over seeds."""
    keys = [key for key in SHOWN if any(result.metrics.get(key) is not None for result in study.results)]
    lines = []
    for row in study.rows:
        line = {"model": row.label, "history": row.settings["data.history"] if row.is_video else ""}
        line["seeds"] = len(row.results)
        for key in keys:
            line |= _spread(TITLES[key], (result.metrics.get(key) for result in row.results))
        line["ms/frame"] = 1000 * np.median([result.record.seconds_per_frame or np.nan for result in row.results])
        lines.append(line)
    return pd.DataFrame(lines)


def _outcome(pairs: Pairs, measure: str) -> dict[str, Any]:
    if not pairs:
        return {"measure": TITLES[measure], "seeds": 0, "verdict": "missing: not among these runs"}
    (value, low, high, seeds), verdict = compare(pairs, measure)
    return {
        "measure": TITLES[measure],
        "seeds": seeds,
        "difference": value,
        "low": low,
        "high": high,
        "verdict": verdict,
    }


_OUTCOME = "measure", "seeds", "difference", "low", "high", "verdict"


def comparisons(study: Study) -> pd.DataFrame:
    """Set each video row against its frame model, its no-history control and any moving averages."""
    lines = [
        {"model": row.label, "against": against} | _outcome(pairs, measure)
        for measure in measures(study)
        for row in study.rows
        for against, pairs in references(study, row).items()
    ]
    return pd.DataFrame(lines, columns=["model", "against", *_OUTCOME])


def effects(study: Study) -> pd.DataFrame:
    """Give the effect of each setting, from the rows that differ in nothing else."""
    found = list(factors(study))
    lines = [
        {"setting": key, "from": before, "to": after, "pairs": count} | _outcome(pairs, measure)
        for measure in measures(study)
        for key, before, after, count, pairs in found
    ]
    return pd.DataFrame(lines, columns=["setting", "from", "to", "pairs", *_OUTCOME])


def _iou(result: Result) -> pd.Series:
    return pd.Series(result.metrics["iou"], dtype=float)


def class_differences(study: Study) -> pd.DataFrame:
    """Give each video row's IoU minus its frame model's, with a line for each class."""
    columns = {
        row.label: pd.concat([_iou(run) - _iou(other) for run, other in pairs], axis=1).mean(axis=1)
        for row in study.rows
        if (pairs := references(study, row).get(FRAME_MODEL))
    }
    return pd.DataFrame(columns).dropna(how="all").rename_axis("class")


def class_table(first: Result, second: Result) -> pd.DataFrame:
    """Set two runs' IoUs side by side, the second's largest gains first."""
    if list(first.metrics["iou"]) != list(second.metrics["iou"]):
        raise UserError(f"{first.name} and {second.name} have other classes. Choose two runs on one dataset.")
    table = pd.concat([_iou(first), _iou(second), _iou(second) - _iou(first)], axis=1)
    table.columns = pd.Index([first.name, second.name, "difference"])
    return table.dropna(how="all").sort_values("difference", ascending=False).rename_axis("class")
