"""The figures of the two sources, and how the runs beside them differ from theirs."""

from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from videosegmenter.metrics.titles import TITLES
from videosegmenter.models.encoders.vit import PATCH_8_WEIGHTS
from videosegmenter.report.runs import Result, Row, Study, differences
from videosegmenter.training.experiment import resolve
from videosegmenter.training.layers import flatten

# ViT size, patch, decoder, variant: mIoU and mean accuracy, from tables 5.2 and 5.5 and the text beside them.
THESIS: dict[str, dict[tuple[str, int, str, str], tuple[float, float | None]]] = {
    "cityscapes": {
        ("tiny", 16, "linear", "frame"): (68.59, 77.72),
        ("tiny", 16, "linear", "no-mse"): (70.11, 78.4),
        ("tiny", 16, "linear", "mse"): (70.55, 78.74),
        ("tiny", 16, "mask", "no-mse"): (72.92, 81.46),
        ("tiny", 16, "mask", "mse"): (73.46, 82.11),
        ("base", 16, "linear", "frame"): (77.94, None),
    },
    "synpick": {
        ("tiny", 16, "linear", "frame"): (73.8, 82.3),
        ("tiny", 16, "linear", "no-mse"): (74.56, 82.66),
        ("tiny", 16, "linear", "mse"): (75.17, 83.43),
        ("tiny", 16, "mask", "no-mse"): (74.72, 83.65),
        ("base", 8, "linear", "no-mse"): (87.50, 92.75),
    },
}
ALWAYS = (
    "Our video runs keep frozen parts in eval mode, start the predictor and the corrector as the identity, and draw "
    "one colour change for a clip. The author's code does none of these, and the thesis reports one run for each row."
)
UAVID_COLUMNS = "building", "tree", "clutter", "road", "low vegetation", "static car", "moving car", "human", "miou"
DAVIS_COLUMNS = "j_mean", "j_recall", "j_decay", "f_mean", "f_recall", "f_decay", "t_mean"
SLIDES: dict[str, dict[str, tuple[float, ...]]] = {
    "uavid": {
        "FCN-8s": (64.3, 63.8, 33.5, 57.6, 28.1, 8.4, 29.1, 0.0, 35.6),
        "Dilation Net": (72.8, 66.9, 38.5, 62.4, 34.4, 1.2, 36.8, 0.0, 39.1),
        "U-Net": (70.7, 67.2, 36.1, 61.9, 32.8, 11.2, 47.5, 0.0, 40.9),
        "MS-Dilation": (74.3, 68.1, 40.3, 63.5, 35.5, 11.9, 42.6, 0.0, 42.0),
        "DCCAE": (76.1, 71.3, 43.2, 65.7, 36.1, 12.1, 45.8, 0.0, 43.78),
    },
    "davis2016": {
        "COSNet": (80.5, 93.1, 4.4, 79.5, 89.5, 5.0, 18.4),
        "SFL": (67.4, 81.4, 6.2, 66.7, 77.1, 5.1, 28.2),
        "LMP": (70.0, 85.0, 1.3, 65.9, 79.2, 2.5, 57.2),
        "FSEG": (70.7, 83.0, 1.5, 65.3, 73.8, 1.8, 32.8),
        "UOVO": (73.9, 88.5, 0.6, 68.0, 80.6, 0.7, 39.0),
        "ARP": (76.2, 91.1, 7.0, 70.6, 83.5, 7.9, 39.3),
        "PDB": (77.2, 90.1, 0.9, 74.5, 84.4, -0.2, 29.1),
        "DCCAE": (83.3, 98.2, 0.1, 80.3, 94.3, 0.0, 31.2),
    },
}


class Published(NamedTuple):
    """A table that has the source's figures and ours, and what to know when reading it."""

    table: pd.DataFrame
    note: str


def _mean(row: Row, key: str) -> float:
    return pd.Series([(each.metrics["iou"] | each.metrics).get(key) for each in row.results], dtype=float).mean()


def _cell(settings: dict[str, Any]) -> tuple[Any, ...]:
    variant = {None: "frame", "videosegmenter": "mse" if settings.get("model.mse_weight") else "no-mse"}
    kind = None if settings["model.no_history"] else variant.get(settings["model.temporal"])
    return settings.get("model.size"), settings.get("model.patch"), settings["model.decoder"], kind


@cache
def _thesis_recipe(dataset: str, size: str, patch: int, decoder: str, variant: str) -> dict[str, Any]:
    chosen = {"model.size": size, "model.patch": patch, "model.decoder": decoder, "variant": variant}
    experiment = resolve(f"{dataset}/videosegmenter", chosen)
    frame = flatten(experiment.baseline.config.recipe(), "baseline.") if experiment.baseline else {}
    recipe = flatten(experiment.config.recipe()) | frame
    if dataset == "cityscapes":  # the experiment leaves it to the data
        recipe |= {key: 1024 for key in recipe if key.endswith("short_side")}
    return recipe


def _departures(dataset: str, result: Result) -> str:
    ours, cell = result.settings, _cell(result.settings)
    recipe = _thesis_recipe(dataset, *cell)
    keys = differences(ours, recipe)
    keys -= {f"baseline.{key}" for key in keys if ours[key] == ours.get(f"baseline.{key}")}
    found = [f"{key} {ours[key]} for {recipe[key]}" for key in sorted(keys)]
    if cell[1] == 8 and cell[0] not in PATCH_8_WEIGHTS:
        found.append("patch-8 weights resampled from patch 16")
    if dataset == "synpick" and len(result.metrics["iou"]) != 23:
        found.append("the BOP release, which has no gripper class and larger frames")
    if dataset == "cityscapes" and result.metrics["frames"] != 500:
        found.append(f"{result.metrics['frames']} scored frames for 500")
    if ours.get("baseline") or ours["init"]:
        found.append("started from a run that is not among these")
    return "; ".join(found)


def _beside_the_thesis(study: Study) -> Published:
    lines = []
    for cell, (miou, macc) in THESIS[study.dataset].items():
        theirs = {"model": "{}/{}, {}, {}".format(*cell), "published mIoU": miou, "published mean accuracy": macc}
        rows = [row for row in study.rows if _cell(row.settings) == cell]
        for row in rows:
            ours = {"our mIoU": _mean(row, "miou"), "our mean accuracy": _mean(row, "macc")}
            lines.append(theirs | ours | {"how ours differs": _departures(study.dataset, row.results[0])})
        lines += [] if rows else [theirs]
    return Published(pd.DataFrame(lines), f"Published in the VideoSegmenter thesis, and not measured here. {ALWAYS}")


def _beside_the_slides(study: Study) -> Published:
    keys = UAVID_COLUMNS if study.dataset == "uavid" else DAVIS_COLUMNS
    lines = [[name, "published", *figures] for name, figures in SLIDES[study.dataset].items()]
    lines += [[row.label, "measured", *(_mean(row, key) for key in keys)] for row in study.rows]
    note = (
        "The published rows are from the slides of Sellami and Tabbone (ICPR 2020), on the whole benchmark. The slides "
        f"give no architecture, so ours is not theirs. The measured rows are on {study.title}: "
        f"{study.results[0].metrics['frames']} frames."
    )
    return Published(pd.DataFrame(lines, columns=["model", "source", *(TITLES.get(key, key) for key in keys)]), note)


def published(study: Study) -> Published | None:
    """Return the published table for the study's dataset, if a source has one."""
    if study.dataset in THESIS:
        return _beside_the_thesis(study)
    return _beside_the_slides(study) if study.dataset in SLIDES else None
