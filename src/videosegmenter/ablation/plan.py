"""The runs that a grid needs: each once, with its baseline before it, the cheapest first."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from torch import nn

from videosegmenter.ablation.sweep import Parameters
from videosegmenter.models.architecture import Architecture
from videosegmenter.models.blank import shapes_only
from videosegmenter.models.network import Network
from videosegmenter.training.experiment import FRAME, Experiment, resolve
from videosegmenter.training.fit import Stale, is_stale, locate
from videosegmenter.training.hardware import block_count
from videosegmenter.training.job import Job, Splits, fingerprint, prepare, run_name
from videosegmenter.training.store import Run

TYPICAL_CLIPS = 3000  # to an epoch, for ordering a plan that has no data
OTHER_FILES = 3e6  # bytes of a run folder beside its weights


@dataclass(eq=False)
class Cell:
    """One run of a plan."""

    name: str
    parameters: Parameters  # as the sweep gives them
    settings: Parameters  # with the overrides
    experiment: Experiment
    baseline: "Cell | None"
    job: Job | None = None  # these two need the data
    run: Run | None = None
    status: Literal["planned", "done", "reused", "failed"] = "planned"
    stale: bool = False
    reason: str | None = None  # why it failed
    log: Path | None = None
    cost: float = 0.0  # arithmetic, roughly
    kept_bytes: float = 0.0
    passing_bytes: float = 0.0  # while it trains

    def arguments(self) -> list[str]:
        """Return the arguments of `vseg fit`, in the form that `wandb agent` gives them."""
        return [
            f"--{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in self.settings.items()
        ]

    def summary(self) -> dict[str, Any]:
        """Describe the cell for `--json`."""
        known = {
            "metrics": self.run.metrics() if self.run and self.status in ("done", "reused") else None,
            "stale": self.stale or None,
            "reason": self.reason,
            "log": self.log and str(self.log),
        }
        return {"name": self.name, "parameters": self.parameters, "status": self.status} | {
            key: value for key, value in known.items() if value is not None
        }


def _estimate(cell: Cell) -> None:
    """Fill in the cost and the disk use from the network's size."""
    config = cell.experiment.config
    data, history = config.data, config.data.before
    with shapes_only():
        network = Network(Architecture(model=config.model, num_classes=20, crop=data.crop, history=history))
    shape = network.encoder.shape

    def work(part: nn.Module | None, frames: float) -> float:
        tokens = frames * data.crop[0] * data.crop[1] / shape.stride**2
        weights = list(part.parameters()) if part else []
        forward = tokens * (sum(w.numel() for w in weights) + 2 * tokens * shape.dim * block_count(part))
        return forward * (3 if any(w.requires_grad for w in weights) else 1)

    calls = (1 + history) / 2 if network.temporal and network.temporal.has_loss else 1
    clip = work(network.encoder, 1) * (data.clip_length if network.memory else 1) + work(network.decoder, 1)
    steps = cell.job.total_steps if cell.job else config.trainer.total_steps(TYPICAL_CLIPS / data.batch_size)
    cell.cost = steps * data.batch_size * (clip + calls * work(network.temporal, history))
    cell.kept_bytes = OTHER_FILES + sum(4 * w.numel() for w in network.parameters())
    cell.passing_bytes = 2 * sum((12 if w.requires_grad else 4) * w.numel() for w in network.parameters())


def _look_up(cell: Cell, job: Job, runs: Path, stale: Stale) -> None:
    """See what the folder of runs has for the cell."""
    cell.job, cell.run = job, locate(job, runs)
    cell.name, cell.stale, record = cell.run.folder.name, is_stale(job, cell.run), cell.run.record()
    if not (record and cell.run.finished) or (cell.stale and stale == "repeat"):
        return
    if cell.baseline:
        theirs = cell.baseline.run.record() if cell.baseline.run else None
        if cell.baseline.status != "reused" or not theirs or theirs.weights != record.baseline_weights:
            return
    cell.status = "reused"


def make_plan(
    grid: Sequence[Parameters], overrides: Mapping[str, Any], runs: Path | None, stale: Stale = None
) -> list[Cell]:
    """Resolve every cell. With a folder of `runs`, also check the data and find what is finished."""
    cells: dict[str, Cell] = {}
    splits = Splits()

    def add(parameters: Parameters, settings: Parameters, experiment: Experiment) -> Cell:
        baseline = None
        if experiment.baseline:
            seed = {"seed": experiment.baseline.config.seed} if "seed" in parameters else {}
            baseline = add(
                parameters | {"variant": FRAME} | seed, _frame_settings(settings, experiment), experiment.baseline
            )
        config = experiment.config
        job = prepare(experiment, splits) if runs else None
        key = (
            job.key
            if job
            else fingerprint([config.recipe(), baseline and baseline.name, config.baseline.run, config.init])
        )
        if key not in cells:
            cells[key] = Cell(f"{run_name(experiment)}-{key[:8]}", parameters, settings, experiment, baseline)
            if job and runs:
                _look_up(cells[key], job, runs, stale)
            _estimate(cells[key])
        return cells[key]

    for parameters in sorted(grid, key=lambda parameters: parameters.get("variant") != FRAME):
        settings = parameters | dict(overrides)
        shown = {key: settings[key] for key in parameters}
        add(shown, settings, resolve(settings["config"], {k: v for k, v in settings.items() if k != "config"}))
    return sorted(
        cells.values(), key=lambda cell: (cell.cost + (cell.baseline.cost if cell.baseline else 0), bool(cell.baseline))
    )


def _frame_settings(settings: Parameters, video: Experiment) -> Parameters:
    """Return settings that train a video run's baseline alone, with the encoder and decoder that its variant chose."""
    parts = {f"model.{key}": value for key, value in video.config.model.frame_part().items()}
    return settings | parts | {"variant": FRAME}
