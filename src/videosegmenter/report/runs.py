"""Finished runs, grouped into rows by their settings, and into studies by their validation data."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from videosegmenter.data.config import CLIP_KEYS
from videosegmenter.errors import UserError, suggest
from videosegmenter.report.intervals import resampled
from videosegmenter.training.config import UNSAID_IF_OFF
from videosegmenter.training.layers import flatten
from videosegmenter.training.store import Record, Run

# What a frame model need not share with a video model that was trained in one stage, to be its baseline.
OF_VIDEO_MODELS = {"model.temporal", "model.no_history", "data.batch_size", "loss.pretrain_share", "loss.joint"}
OF_VIDEO_MODELS |= {"model.select", "model.output_smoothing", *(f"data.{key}" for key in CLIP_KEYS)}


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """Read a run's `counts.npz` or `filmstrip.npz`."""
    try:
        with np.load(path) as arrays:
            return dict(arrays)
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise UserError(
            f"{path} is missing or damaged. Delete the metrics.json beside it, and repeat the run's command."
        ) from error


@dataclass(eq=False)
class Result:
    """One finished run."""

    run: Run
    record: Record
    metrics: dict[str, Any]
    baseline: "Result | None" = None  # the frame model that it is compared with
    _resampled: dict[str, tuple[np.ndarray, int]] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return self.run.folder.name

    @property
    def seed(self) -> int:
        return self.record.recipe["seed"]

    @property
    def with_baseline(self) -> list["Result"]:
        return [self.baseline, self] if self.baseline else [self]

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        """What each labelled frame scored."""
        return read_arrays(self.run.counts_file)

    def resampled(self, measure: str) -> tuple[np.ndarray, int]:
        """Return what `intervals.resampled` gives for this run."""
        if measure not in self._resampled:
            self._resampled[measure] = resampled(self.arrays, measure)
        return self._resampled[measure]

    @cached_property
    def settings(self) -> dict[str, Any]:
        """All that decides the result but the seeds, under dotted keys."""
        record = self.record
        own = {f"{section}.{key}": off for section, key, off in UNSAID_IF_OFF} | flatten(record.recipe)
        own |= {"training data": record.data["train_labelled"], "init": record.init_weights}
        del own["seed"]
        if not record.baseline_key:
            return own
        if self.baseline is None:
            return own | {"baseline": record.baseline_key}
        return own | {f"baseline.{key}": value for key, value in self.baseline.settings.items()} | {"baseline": None}


def differences(first: dict[str, Any], second: dict[str, Any]) -> set[str]:
    """Name the settings that differ. An option that only one side has belongs to a component that differs."""
    return {key for key in first.keys() & second.keys() if first[key] != second[key]}


@dataclass(eq=False)
class Row:
    """The seeds of one configuration."""

    results: list[Result]
    label: str = ""

    @property
    def settings(self) -> dict[str, Any]:
        return self.results[0].settings

    @property
    def is_video(self) -> bool:
        return self.settings["model.temporal"] is not None


@dataclass(eq=False)
class Study:
    """Rows that were scored on the same frames, and so can be compared."""

    title: str
    rows: list[Row] = field(default_factory=list)

    @property
    def dataset(self) -> str:
        return self.rows[0].settings["data.dataset"]

    @property
    def results(self) -> list[Result]:
        return [result for row in self.rows for result in row.results]

    def result(self, name: str) -> Result:
        """Find a run by the name of its folder."""
        known = {result.name: result for result in self.results}
        if name not in known:
            raise UserError(f"{self.title} has no run '{name}'. {suggest(name, known)}")
        return known[name]


def _finished(folder: Path) -> Iterator[Result]:
    for parent, children, _ in os.walk(folder, followlinks=True):
        run = Run(Path(parent))
        children[:] = [] if run.record_file.exists() else sorted(name for name in children if name[0] != ".")
        if run.metrics_file.exists() and (record := run.record()):
            yield Result(run, record, run.metrics())


def _baseline(video: Result, frames: Collection[Result]) -> Result | None:
    """Find the run that a video model started from, or else the frame model of the same recipe and seed."""
    if video.record.baseline_key:
        return next((each for each in frames if each.record.weights == video.record.baseline_weights), None)
    alike = (each for each in frames if differences(each.settings, video.settings) <= OF_VIDEO_MODELS)
    return next((each for each in alike if each.seed == video.seed), None)


def _short_label(result: Result) -> str:
    model, variant = result.record.recipe["model"], result.record.variant
    size = "/".join(str(model[key]) for key in ("backbone", "size", "patch") if key in model)
    encoder = size if model["encoder"] in ("vit", "timm") else f"{model['encoder']} {size}".strip()
    kind = model["temporal"] or "frame"
    if model["temporal"] and variant and variant != kind:
        kind += f" ({variant})"
    return f"{encoder}, {model['decoder']}, {kind}"


def _label(rows: Sequence[Row]) -> None:
    """Name each row, with the settings that tell it from others of the same model."""
    alike = defaultdict(list)
    for row in rows:
        alike[_short_label(row.results[0])].append(row)
    for label, group in alike.items():
        for row in group:
            keys = sorted({key for other in group for key in differences(row.settings, other.settings)})
            row.label = ", ".join([label, *(f"{key}={row.settings[key]}" for key in keys)])


def _study(title: str, results: Sequence[Result]) -> Study:
    frames = [result for result in results if result.record.recipe["model"]["temporal"] is None]
    for result in results:
        result.baseline = None if result in frames else _baseline(result, frames)
    seeds = defaultdict(list)
    for result in sorted(results, key=lambda result: result.seed):
        seeds[repr(sorted(result.settings.items()))].append(result)
    rows = [Row(each) for each in seeds.values()]
    _label(rows)

    def place(row: Row) -> tuple[Any, ...]:  # each frame model, and then the video models that rest on it
        frame = row.results[0].baseline or row.results[0]
        return frame.record.parameters or 0, _short_label(frame), row.is_video, row.label

    return Study(title, sorted(rows, key=place))


def load_studies(folder: str | Path) -> list[Study]:
    """Read every finished run in or below a folder. A copy of a run counts once."""
    folder = Path(folder).expanduser()
    groups: dict[tuple[str, str, str], dict[tuple[str, str | None], Result]] = defaultdict(dict)
    for result in _finished(folder):
        data = result.record.recipe["data"]
        group = groups[data["dataset"], data["val_split"], result.record.data["val_labelled"]]
        group.setdefault((result.record.key, result.record.weights), result)
    if not groups:
        raise UserError(f"{folder} holds no finished run. Name the --out of `vseg ablate`, or a folder of runs.")
    titles = [key[:2] for key in groups]
    return [
        _study(f"{dataset}, {split}" + f" ({digest[:6]})" * (titles.count((dataset, split)) > 1), list(runs.values()))
        for (dataset, split, digest), runs in sorted(groups.items())
    ]
