"""From an experiment's name and overrides to the config of a run, and of the frame model that it needs."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from videosegmenter.data.config import CLIP_KEYS
from videosegmenter.errors import UserError, suggest, validated
from videosegmenter.files import read_yaml
from videosegmenter.inference.checkpoint import Checkpoint
from videosegmenter.training.config import Config
from videosegmenter.training.layers import Settings, nest, overlay, read_experiment, shipped

FRAME = "frame"  # the variant that is the baseline itself
SHARED_DATA = ("dataset", "root", "train_split", "val_split", "short_side")


@dataclass(frozen=True)
class Experiment:
    """A resolved config."""

    name: str
    config: Config
    variant: str | None = None
    baseline: "Experiment | None" = None  # the frame model to find or train, if no run was given
    start: Checkpoint | None = None  # the run that was given as `baseline` or `init`


def _variant(name: str | None, own: Settings) -> Settings:
    """Look a variant up among the experiment's own `variants`, then among the shipped ones."""
    if name in (None, FRAME):
        return {}
    known = read_yaml(next(iter(shipped("experiments").values())).parents[1] / "variants.yaml") | own
    if name not in known:
        raise UserError(f"Unknown variant '{name}'. {suggest(str(name), [FRAME, *known])}")
    return nest(known[name] or {})


def _taken_from(start: Checkpoint, is_baseline: bool) -> Settings:
    """Return the settings that a baseline or a run to fine-tune brings with it."""
    spec = start.spec
    data = {"short_side": spec.short_side, "stride": spec.stride} | ({"crop": spec.window} if spec.stride else {})
    return {"model": spec.architecture.model.frame_part(), "data": data if is_baseline else {}}


def _check_fit(start: Checkpoint, config: Config, run: str) -> None:
    theirs, ours = start.spec.architecture.model, config.model.frame_part()
    if config.baseline.run and theirs.temporal:
        raise UserError(f"The baseline {run} is a video model. Give --baseline the frame model that it was built on.")
    for key, value in theirs.frame_part().items():
        if ours.get(key) != value and "drop" not in key and key not in ("weights", "frozen_layers"):
            raise UserError(
                f"{run} does not fit: it has model.{key} {value}, but the config asks for {ours.get(key)}. "
                f"Leave model.{key} out, or name a run that matches."
            )


def _frame_experiment(config: Config, frame: Settings, overrides: Settings) -> Experiment:
    """Give the frame experiment the video model's encoder, decoder and data, and the data and trainer overrides."""
    own = config.baseline
    inherited = {
        "seed": config.seed if own.seed is None else own.seed,
        "init": config.init,
        "model": config.model.frame_part(),
        "data": {key: value for key, value in overrides.get("data", {}).items() if key not in CLIP_KEYS}
        | config.data.model_dump(include=set(SHARED_DATA)),
        "trainer": overrides.get("trainer", {}),
        "wandb": config.wandb.model_dump(),
    }
    sections = own.model_dump(exclude={"run", "experiment", "seed"})
    resolved = validated(Config, overlay(frame, inherited, sections), "baseline.")
    if resolved.model.temporal:
        raise UserError(f"baseline.experiment '{own.experiment}' is a video experiment. Name a frame experiment.")
    return Experiment(str(own.experiment), resolved, FRAME, start=Checkpoint.read(config.init) if config.init else None)


def resolve(name: str, flat_overrides: Mapping[str, Any]) -> Experiment:
    """Lay a `variant` and then the other overrides, which have dotted keys, over an experiment."""
    overrides, own = overlay(nest(flat_overrides)), read_experiment(name)
    variant = overrides.pop("variant", own.pop("variant", None))
    stated = overlay(own, _variant(variant, own.pop("variants", None) or {}))
    variant = stated.pop("variant", variant)  # an overlay can ask for the frame model
    everything = overlay(stated, overrides)
    given = everything.get("baseline", {})

    frame = read_experiment(str(given["experiment"])) if given.get("experiment") else {}
    frame.pop("variants", None)
    base = {
        "model": {key: value for key, value in frame.get("model", {}).items() if not key.startswith("train_")},
        "data": frame.get("data", {}),
    }
    run = given.get("run") or everything.get("init")
    start = Checkpoint.read(str(run)) if run else None
    taken = _taken_from(start, bool(given.get("run"))) if start else {}
    layers = (base, taken, stated) if given.get("run") else (base, stated, taken)
    config = validated(Config, overlay(*layers, overrides))
    if config.data.root:
        config.data.root = str(Path(config.data.root).expanduser().absolute())
    if start:
        _check_fit(start, config, str(run))

    if config.baseline.run or not (frame and config.model.temporal):
        if variant == FRAME and config.model.temporal:
            raise UserError(f"The variant 'frame' trains the baseline.experiment, and '{name}' has none to train.")
        if config.model.temporal and not (start or config.model.train_decoder):
            raise UserError(
                f"'{name}' freezes a decoder that nothing has trained. Pass --baseline RUN, or set baseline.experiment."
            )
        return Experiment(name, config, variant, start=start)
    baseline = _frame_experiment(config, frame, overrides)
    return baseline if variant == FRAME else Experiment(name, config, variant, baseline)
