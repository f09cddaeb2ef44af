"""W&B sweep files, which are the only description of a grid."""

import itertools
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from videosegmenter.errors import UserError, suggest
from videosegmenter.files import read_yaml
from videosegmenter.limits import MAX_GRID
from videosegmenter.training.layers import find

Parameters = dict[str, Any]
SWEEP_KEYS = "program command method metric parameters name description entity project run_cap early_terminate".split()  # noqa: SIM905
COMMAND = ["${env}", "${program}", "fit", "${args}"]


def _axes(path: Path) -> dict[str, list[Any]]:
    """Read the values of each parameter."""
    sweep = read_yaml(path)
    for key in sweep.keys() - set(SWEEP_KEYS):
        raise UserError(f"{path}: unknown key '{key}'. {suggest(str(key), SWEEP_KEYS)}")
    if sweep.get("method") != "grid":
        raise UserError(f"{path}: `vseg ablate` runs grids. Set 'method: grid', or run the search with `wandb agent`.")
    if sweep.get("command", COMMAND) != COMMAND:
        raise UserError(f"{path}: the command must be {COMMAND}. Give fixed options as parameters with one 'value'.")
    parameters, axes = sweep.get("parameters"), {}
    if not isinstance(parameters, dict) or "config" not in parameters:
        raise UserError(f"{path}: 'parameters' must include 'config', whose value names the experiment.")
    for name, entry in parameters.items():
        values = None
        if isinstance(entry, dict) and len(entry) == 1:
            values = [entry["value"]] if "value" in entry else entry.get("values")
        if not isinstance(values, list) or not values:
            raise UserError(f"{path}: the parameter '{name}' needs either 'value: X' or 'values: [X, Y]'.")
        axes[str(name)] = values
    axes["config"] = [
        str(path.parent / str(name)) if (path.parent / str(name)).is_file() else str(name) for name in axes["config"]
    ]
    return axes


def _same(value: Any, text: str) -> bool:
    try:
        return float(value) == float(text)
    except (TypeError, ValueError):
        return str(value).lower() == text.lower() or (value is None and text == "null")


def _narrowed(axes: dict[str, list[Any]], only: Mapping[str, list[str]]) -> dict[str, list[Any]]:
    """Keep the values that `only` lists. A grid without one of its keys is dropped."""
    axes = dict(axes)
    for key, wanted in only.items():
        name = _named(key, axes)
        if name is None:
            return {"config": []}
        axes[name] = [value for value in axes[name] if any(_same(value, text) for text in wanted)]
    return axes


def _named(key: str, axes: Mapping[str, Any]) -> str | None:
    """Find a parameter by its name, or by the last part of it: `size` for `model.size`."""
    return key if key in axes else next((name for name in axes if name.endswith(f".{key}")), None)


def _wishes(only: Sequence[str], grids: Sequence[dict[str, list[Any]]]) -> dict[str, list[str]]:
    """Parse `KEY=VALUE[,VALUE]`, and refuse what no grid has."""
    wishes: dict[str, list[str]] = {}
    key = ""
    for word in (word for item in only for word in item.replace(",", " ").split()):
        key, text = word.split("=", 1) if "=" in word else (key, word)
        if not key:
            raise UserError(f"--only {word}: write KEY=VALUE, for instance size=tiny.")
        values = [value for axes in grids for value in axes.get(_named(key, axes) or "", [])]
        if not values:
            raise UserError(
                f"--only {key}: the sweep has no such parameter. {suggest(key, {n for g in grids for n in g})}"
            )
        if not any(_same(value, text) for value in values):
            raise UserError(f"--only {key}={text}: the sweep has no such value. {suggest(text, set(map(str, values)))}")
        wishes.setdefault(key, []).append(text)
    return wishes


def expand(sweeps: Sequence[str], only: Sequence[str] = (), seeds: int | None = None) -> list[Parameters]:
    """List the cells of some sweeps. `seeds` replaces their seeds by 0 to `seeds` - 1."""
    grids = [_axes(find("sweeps", name)) for name in sweeps]
    if seeds is not None:
        if not 1 <= seeds <= MAX_GRID:
            raise UserError(f"--seeds must be between 1 and {MAX_GRID}, not {seeds}.")
        grids = [axes | {"seed": list(range(seeds))} for axes in grids]
    wishes = _wishes(only, grids)
    grids = [_narrowed(axes, wishes) for axes in grids]
    count = sum(math.prod(map(len, axes.values())) for axes in grids)
    if not 0 < count <= MAX_GRID:
        raise UserError(
            f"The grid has {count:,} runs, and must have from 1 to {MAX_GRID:,}. Check its values and --only."
        )
    return [dict(zip(axes, values, strict=True)) for axes in grids for values in itertools.product(*axes.values())]
