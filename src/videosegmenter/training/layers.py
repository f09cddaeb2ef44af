"""Finding experiment files, and laying one set of settings over another."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import videosegmenter
from videosegmenter.errors import UserError, suggest
from videosegmenter.files import read_yaml
from videosegmenter.models.architecture import ROLES, ModelConfig, options_of

Settings = dict[str, Any]
ALIASES = {"seed_everything": "seed"}


def shipped(kind: str) -> dict[str, Path]:
    """Map names to the `experiments` or `sweeps` that come with the package: inside a wheel, or beside `src/`."""
    package = Path(videosegmenter.__file__).parent
    folder = package / kind if (package / kind).is_dir() else package.parents[1] / kind
    pattern = "*/*.yaml" if kind == "experiments" else "*.yaml"
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in sorted(folder.glob(pattern))}


def find(kind: str, name: str, beside: Path = Path()) -> Path:
    """Return a file, given its path or its shipped name."""
    path = beside / Path(name).expanduser()
    if path.is_file():
        return path
    known = shipped(kind)
    if name not in known:
        raise UserError(f"'{name}' is neither a file nor one of the shipped {kind}. {suggest(name, known)}")
    return known[name]


def nest(flat: Mapping[str, Any]) -> Settings:
    """Turn dotted keys into sections. `baseline` alone names the baseline's run."""
    settings: Settings = {}
    for key, value in flat.items():
        key = "baseline.run" if key == "baseline" and not isinstance(value, dict) else ALIASES.get(key, str(key))
        head, _, rest = key.partition(".")
        if rest or isinstance(value, dict):
            value = _merge(_section(settings, head), nest({rest: value} if rest else value))
        settings[head] = value
    return settings


def _leaves(settings: Settings, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from _leaves(value, f"{prefix}{key}.") if isinstance(value, dict) else [(f"{prefix}{key}", value)]


def flatten(settings: Settings, prefix: str = "") -> Settings:
    """Turn sections into dotted keys."""
    return dict(_leaves(settings, prefix))


def _section(settings: Settings, name: str) -> Settings:
    section = settings.get(name) or {}
    if not isinstance(section, dict):
        raise UserError(f"'{name}' is a section of keys, so it cannot be {section!r}. Write {name}.KEY.")
    return section


def _merge(base: Settings, layer: Settings) -> Settings:
    both = (key for key, value in layer.items() if isinstance(value, dict) and isinstance(base.get(key), dict))
    return base | layer | {key: _merge(base[key], layer[key]) for key in both}


def overlay(*layers: Settings) -> Settings:
    """Merge settings, the last on top.

    A layer that picks another component drops the options of the old one, and a layer that gives the run's length
    replaces the earlier length, whether that was in steps or in epochs.
    """
    settings: Settings = {}
    for layer in layers:
        layer = layer | {
            name: _section(layer, name) for name in layer.keys() & {"model", "data", "trainer", "baseline"}
        }
        model, trainer = settings.get("model", {}), settings.get("trainer", {})
        for role in ROLES.keys() & layer.get("model", {}).keys():
            old, new = model.get(role, ModelConfig.model_fields[role].default), layer["model"][role]
            if old != new and isinstance(old, str):
                model = {key: value for key, value in model.items() if key not in options_of(role, old).model_fields}
        if layer.get("trainer", {}).keys() & {"max_steps", "max_epochs"}:
            trainer = {key: value for key, value in trainer.items() if key not in ("max_steps", "max_epochs")}
        settings = _merge(settings | {"model": model, "trainer": trainer}, layer)
    return settings


def read_experiment(name: str, beside: Path = Path(), chain: tuple[Path, ...] = ()) -> Settings:
    """Read an experiment over the one that it `extends`. Experiments that it names are looked for beside it first."""
    path = find("experiments", name, beside).resolve()
    if path in chain:
        raise UserError(f"{path} extends itself. Remove the loop of 'extends' keys.")
    written = read_yaml(path)
    for key, count in Counter(key for key, _ in _leaves(written)).items():
        if count > 1:
            raise UserError(f"{path}: the key '{key}' is given twice, once with dots. Keep one.")
    settings = overlay(nest(written))
    if isinstance(frame := settings.get("baseline", {}).get("experiment"), str) and (path.parent / frame).is_file():
        settings["baseline"]["experiment"] = str(path.parent / frame)
    parent = settings.pop("extends", None)
    return overlay(read_experiment(str(parent), path.parent, (*chain, path)), settings) if parent else settings
