"""Which runs may be compared, and what a comparison says."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from videosegmenter.report.intervals import PER_FRAME, Difference, paired_difference
from videosegmenter.report.runs import Result, Row, Study, differences

Pairs = Sequence[tuple[Result, Result]]  # a run, and the run that it is set against
NEGLIGIBLE = 0.005  # points, which tables show as 0.00
LOWER_IS_BETTER = {"t_mean"}
FRAME_MODEL, CONTROL = "frame model", "no-history control"


class Comparison(NamedTuple):
    """One difference, with the words for it."""

    difference: Difference
    verdict: str


def measures(study: Study) -> list[str]:
    """List what can be compared, the benchmark's own measure first."""
    scored = [key for key in PER_FRAME if all(result.metrics.get(key) is not None for result in study.results)]
    return [key for key in scored if key not in ("miou", "mvc8")] or scored or ["miou"]


def best_rows(study: Study) -> list[Row]:
    """List the rows by falling score, those of video models that see the past first."""
    key = measures(study)[0]

    def merit(row: Row) -> tuple[bool, float]:
        score = sum(result.metrics[key] or 0 for result in row.results) / len(row.results)
        return row.is_video and not row.settings["model.no_history"], score

    return sorted(study.rows, key=merit, reverse=True)


def _seed(run: Result, other: Result) -> Hashable:
    """Say which independent draw a pair belongs to. Video runs on two different frame models are as many as those."""
    roots = [each.record.baseline_weights or each.record.weights for each in (run, other)]
    if roots[0] == roots[1] or not run.record.baseline_key:
        return run.seed
    return run.baseline.seed if run.baseline else roots[0]


def compare(pairs: Pairs, measure: str) -> Comparison:
    """Return the mean of run minus reference."""
    gaps = [(_seed(run, other), run.resampled(measure)[0] - other.resampled(measure)[0]) for run, other in pairs]
    difference = paired_difference(gaps, pairs[0][0].resampled(measure)[1])
    about_time = differences(*(each.settings for each in pairs[0])) & {"model.temporal", "model.no_history"}
    if about_time and not any(run.metrics["frames_with_history"] for run, _ in pairs):
        return Comparison(difference, "no verdict: no scored frame has a past")
    if difference.seeds < 2:
        return Comparison(difference, "no verdict: one seed")
    if np.isnan(difference.low):
        return Comparison(difference, "no verdict: one frame")
    if difference.low < NEGLIGIBLE and difference.high > -NEGLIGIBLE:
        return Comparison(difference, "not shown")
    return Comparison(difference, "better" if (difference.value > 0) != (measure in LOWER_IS_BETTER) else "worse")


def by_seed(row: Row, reference: Row) -> Pairs:
    """Pair the runs that have the same seed, and whose frame models have too."""

    def seeds(result: Result) -> tuple[int, int | None]:
        return result.seed, result.baseline.seed if result.baseline else None

    theirs = {seeds(result): result for result in reference.results}
    return [(result, theirs[seeds(result)]) for result in row.results if seeds(result) in theirs]


def _averages(study: Study, row: Row) -> dict[str, Pairs]:
    """Pair each run with the moving averages of its frame model. They learn nothing, so one run serves every seed."""
    found: dict[str, Pairs] = {}
    for other in study.rows:
        settings = other.settings
        if settings["model.temporal"] == "average" and not (settings["model.no_history"] or other is row):
            theirs = {result.record.baseline_weights: result for result in other.results}
            if pairs := [(run, theirs[key]) for run in row.results if (key := run.record.baseline_weights) in theirs]:
                found[f"{'warped ' * settings['model.warped']}average of {settings['model.smoothing']}"] = pairs
    return found


def references(study: Study, row: Row) -> dict[str, Pairs]:
    """Pair a video row with its frame model, its control and any moving averages. A missing control has no pairs."""
    if not row.is_video:
        return {}
    found: dict[str, Pairs] = {FRAME_MODEL: [(result, result.baseline) for result in row.results if result.baseline]}
    if not row.settings["model.no_history"] and row.results[0].record.steps:
        controls = (
            other
            for other in study.rows
            if differences(row.settings, other.settings) - {"model.mse_weight"} == {"model.no_history"}
        )
        found[CONTROL] = next((by_seed(row, control) for control in controls), [])
        found |= _averages(study, row)
    return found


def _order(value: Any) -> tuple[Any, ...]:
    return (0, value) if isinstance(value, int | float) else (1, str(value))


def factors(study: Study) -> Iterator[tuple[str, Any, Any, int, Pairs]]:
    """Yield a setting, two of its values, the number of row pairs that differ in nothing else, and their runs."""
    matched: dict[tuple[str, str, str], list[Pairs]] = defaultdict(list)
    for first, second in itertools.combinations(study.rows, 2):
        keys = differences(first.settings, second.settings)
        key = min(keys, key=len, default="")
        if keys and keys <= {key, f"baseline.{key}"} and first.is_video == second.is_video:
            old, new = sorted((first, second), key=lambda row: _order(row.settings[key]))
            if key == "model.no_history":  # read as the effect of having a history
                old, new = new, old
            if pairs := by_seed(new, old):
                matched[key, str(old.settings[key]), str(new.settings[key])].append(pairs)
    for row in study.rows:
        if (pairs := references(study, row).get(FRAME_MODEL, ())) and not row.settings["model.no_history"]:
            matched["model.temporal", "None", row.settings["model.temporal"]].append(pairs)
    for (key, before, after), groups in sorted(matched.items()):
        yield key, before, after, len(groups), [pair for pairs in groups for pair in pairs]
