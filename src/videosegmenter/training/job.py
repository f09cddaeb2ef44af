"""An experiment bound to its data: checked, measured and given the key that identifies its result."""

import ast
import hashlib
import inspect
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from videosegmenter import models
from videosegmenter.data.clips import find_clips, history_length, typical_short_side
from videosegmenter.data.index import Frame, Index, load_index
from videosegmenter.errors import UserError
from videosegmenter.inference.evaluate import check_classes, stretches
from videosegmenter.models.architecture import ROLES, ModelConfig
from videosegmenter.training.config import Config
from videosegmenter.training.experiment import FRAME, Experiment
from videosegmenter.training.store import Run


def fingerprint(value: Any) -> str:
    """Hash plain values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@cache
def _logic(path: Path) -> str:
    """Return a file's code without its comments, docstrings and layout."""
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    return ast.unparse(tree)


def code_digest(config: ModelConfig) -> str:
    """Fingerprint the code that all networks share, and that of this one's components."""
    files = set(Path(models.__file__).parent.glob("*.py"))
    for role, registry in ROLES.items():
        if name := getattr(config, role):
            classes = (
                cls for cls in registry.get(name).__mro__ if cls.__module__.split(".")[0] not in ("torch", "builtins")
            )
            files |= {Path(inspect.getfile(cls)) for cls in classes}
    return fingerprint(sorted(map(_logic, files)))


def run_name(experiment: Experiment) -> str:
    """Describe a run in a few words that are safe in a path."""
    config, model = experiment.config, experiment.config.model
    encoder = "".join(str(getattr(model, key, "")) for key in ("size", "patch"))
    encoder = encoder if model.encoder == "vit" else f"{model.encoder}-{encoder}".rstrip("-")
    kind = experiment.variant or model.temporal or FRAME
    return re.sub(r"[^\w.-]+", "_", f"{config.data.dataset}-{encoder}-{model.decoder}-{kind}-seed{config.seed}")


class Splits:
    """Indexes each split once, however many jobs use it."""

    def __init__(self) -> None:
        self.index: Callable[[str, str | None, str], Index] = cache(load_index)
        self.digest = cache(lambda where, before, after: self.index(*where).digest(before, after))
        self.short_side = cache(lambda where: typical_short_side(self.index(*where)))


@dataclass(frozen=True)
class Job:
    """Equal keys mean the same recipe, data and starting point, wherever the files lie and on any devices."""

    experiment: Experiment
    config: Config
    train: Index
    val: Index
    clips: Sequence[Sequence[Frame]]
    digests: dict[str, str]
    baseline: "Job | None"
    baseline_key: str | None
    key: str

    @property
    def history(self) -> int:
        """Frames before the last labelled one of a clip."""
        return history_length(self.clips, self.config.data)

    @property
    def epoch_steps(self) -> float:
        """Optimiser steps to an epoch."""
        return self.config.trainer.epoch_steps(len(self.clips) / self.config.data.batch_size)

    @property
    def total_steps(self) -> int:
        """Optimiser steps to the run."""
        return self.config.trainer.total_steps(self.epoch_steps)


def prepare(experiment: Experiment, splits: Splits | None = None) -> Job:
    """Index the data, and stop at anything that would stop the run later."""
    splits, config = splits or Splits(), experiment.config.model_copy(deep=True)
    data, start = config.data, experiment.start
    at_train, at_val = ((data.dataset, data.root, split) for split in (data.train_split, data.val_split))
    train, val = splits.index(*at_train), splits.index(*at_val)
    check_classes(train.classes.names, val, f"The split '{data.train_split}'")
    if config.model.selects and len(train.classes.names) != 2:
        raise UserError(
            f"model.select needs two classes, the background and then the object, but the data has "
            f"{len(train.classes.names)}. Pass --model.select false."
        )
    clips = find_clips(train, data)
    history = history_length(clips, data)
    if not stretches(val, 0 if config.model.no_history else history):
        raise UserError(f"The split '{data.val_split}' has no labels. Set data.val_split to one that has.")
    baseline = prepare(experiment.baseline, splits) if experiment.baseline else None
    inherited = baseline.config.data.short_side if baseline else None
    data.short_side = data.short_side or inherited or max(splits.short_side(at_train), min(data.crop))

    origin = baseline.key if baseline else start.digest() if start else None
    if start and config.baseline.run:
        check_classes(start.spec.class_names, train, f"The baseline {config.baseline.run}")
        record = Run.of(config.baseline.run).record()
        origin = record.key if record and record.weights == origin else origin
    around = {"real": (data.before, data.after), "synthetic": (0, 0), "video": (None, 0)}[data.history]
    digests = {
        "train": splits.digest(at_train, *around),
        "val": splits.digest(at_val, history, 0),
        "train_labelled": splits.digest(at_train, 0, 0),
        "val_labelled": splits.digest(at_val, 0, 0),
    }
    key = fingerprint([config.recipe(), digests, origin])
    return Job(
        experiment,
        config,
        train,
        val,
        clips,
        digests,
        baseline,
        origin if baseline or config.baseline.run else None,
        key,
    )
