"""`vseg data check`."""

import argparse
from pathlib import Path
from typing import Any

from PIL import Image

from videosegmenter.cli.printing import print_json, print_table
from videosegmenter.data.check import Findings, check_split
from videosegmenter.data.config import DataConfig
from videosegmenter.data.contact_sheet import contact_sheet
from videosegmenter.data.index import Index, load_index
from videosegmenter.data.labels import VOID
from videosegmenter.errors import UserError, validated
from videosegmenter.files import atomic
from videosegmenter.metrics.counts import percent, ratio
from videosegmenter.progress import say
from videosegmenter.registry import DATASETS
from videosegmenter.training.experiment import resolve
from videosegmenter.training.layers import nest, shipped


def _data_config(options: argparse.Namespace, settings: dict[str, Any]) -> DataConfig:
    """Take the clips and the augmentation of the experiment, by default the dataset's video experiment."""
    if options.dataset:
        settings["data.dataset"] = options.dataset
    if options.config:
        return resolve(options.config, settings).config.data
    if (dataset := settings.get("data.dataset")) is None:
        raise UserError(f"Name the layout with --dataset. Choose from: {', '.join(DATASETS.names())}.")
    if (usual := f"{dataset}/videosegmenter") in shipped("experiments"):
        return resolve(usual, settings).config.data
    return validated(DataConfig, nest(settings)["data"], "data.")


def _summary(index: Index, found: Findings) -> dict[str, Any]:
    shares = ratio(found.pixels, found.pixels.sum())
    return {
        "videos": found.videos,
        "frames": found.frames,
        "labelled": found.labelled,
        "without_history": found.without_history,
        "classes": {name: percent(shares[i]) for i, name in enumerate(index.classes.names)},
        "ignored": percent(shares[VOID]),
    }


def _draw(index: Index, config: DataConfig, found: Findings, path: Path) -> None:
    if config.history == "real" and len(found.without_history) == found.labelled:
        say(
            f"No training label has {config.before} frames before it. {index.history_remedy}, or train video models "
            "with --data.history synthetic, as the contact sheet shows them."
        )
        config = config.model_copy(update={"history": "synthetic"})
    with atomic(path) as partial:
        Image.fromarray(contact_sheet(index, config)).save(partial, "PNG")


def _print(splits: dict[str, dict[str, Any]], before: int) -> None:
    each = splits.values()
    rows = [[key, *(split[key] for split in each)] for key in ("videos", "frames", "labelled")]
    rows.append([f"labelled, without {before} frames of history", *(len(split["without_history"]) for split in each)])
    names = dict.fromkeys(name for split in each for name in split["classes"])
    rows += [[f"% {name}", *(split["classes"].get(name) for split in each)] for name in names]
    print_table(["", *splits], [*rows, ["% ignored", *(split["ignored"] for split in each)]])
    for title, split in splits.items():
        if absent := [name for name, share in split["classes"].items() if share == 0]:
            print(f"No pixel of '{title}' has the class: {', '.join(absent)}")


def check_data(options: argparse.Namespace, settings: dict[str, Any]) -> None:
    """Check the splits, and draw the first."""
    config = _data_config(options, settings)
    if options.sheet.suffix.lower() != ".png":
        raise UserError(f"--sheet {options.sheet} must name a .png file.")
    names = options.split or [config.train_split, config.val_split]
    indexes = {name: load_index(config.dataset, config.root, name, complete=False) for name in names}
    after = max(config.after, 1)  # TC reads the frame after each labelled one
    findings = {name: check_split(index, config.before, after, f"Checking {name}") for name, index in indexes.items()}
    problems = list(dict.fromkeys(problem for found in findings.values() for problem in found.problems))
    splits = {name: _summary(indexes[name], found) for name, found in findings.items()}
    sheet = options.sheet.expanduser() if findings[names[0]].labelled and not findings[names[0]].problems else None
    if sheet:
        _draw(indexes[names[0]], config, findings[names[0]], sheet)
    if options.json:
        print_json({"splits": splits, "problems": problems, "sheet": sheet and str(sheet)})
    else:
        _print(splits, config.before)
        print(f"Contact sheet: {sheet}" if sheet else "No contact sheet: it needs labelled frames without faults.")
    if problems:
        raise UserError("\n".join([f"{len(problems)} to put right:", *problems]))
