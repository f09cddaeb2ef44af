"""The report's figures."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from videosegmenter.data.labels import VOID
from videosegmenter.errors import UserError
from videosegmenter.metrics.counts import ratio
from videosegmenter.metrics.titles import TITLES
from videosegmenter.report import tables
from videosegmenter.report.comparisons import measures
from videosegmenter.report.runs import Result, Study, read_arrays

MOST_CLASSES = 40  # in one figure
STYLE: Any = {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}


def _axes(width: float, height: float, columns: int = 1, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    figure = Figure((width, height), layout="constrained")
    return figure, list(figure.subplots(1, columns, squeeze=False, sharey=sharey)[0])


def _colour(place: int) -> tuple[float, float, float, float]:
    return mpl.colormaps["tab20"](2 * place % 20 + place // 10 % 2)


@mpl.rc_context(STYLE)
def intervals(table: pd.DataFrame) -> Figure:
    """Draw the differences of `tables.comparisons` or `tables.effects`. A hollow mark has no verdict."""
    table = table[table["seeds"] > 0]
    if "against" in table:
        names = table["model"] + " against its " + table["against"]
    else:
        names = table["setting"] + ": " + table["from"] + " to " + table["to"]
    places = {name: place for place, name in enumerate(names.unique())}
    figure, panels = _axes(11, 0.9 + 0.24 * len(places), max(table["measure"].nunique(), 1), sharey=True)
    for axes, (measure, lines) in zip(panels, table.groupby("measure", sort=False), strict=False):
        y = names[lines.index].map(places)
        colours = lines["verdict"].map({"better": "tab:green", "worse": "tab:red"}).fillna("dimgrey")
        faces = colours.where(~lines["verdict"].str.startswith("no verdict"), "white")
        axes.axvline(0, color="black", linewidth=0.6)
        axes.hlines(y, lines["low"], lines["high"], colors=list(colours))
        axes.scatter(lines["difference"], y, c=list(faces), edgecolors=list(colours), zorder=3)
        axes.set_xlabel(f"difference in {measure}")
    panels[0].set_yticks(range(len(places)), places)
    panels[0].set_ylim(max(len(places), 1) - 0.5, -0.5)
    return figure


def _heat(axes: Axes, table: pd.DataFrame, colours: str, low: float, high: float, form: str) -> None:
    values = table.to_numpy(float)
    axes.imshow(values, cmap=colours, vmin=low, vmax=high, aspect="auto")
    axes.set_xticks(range(values.shape[1]), table.columns, rotation=40, ha="right")
    axes.set_yticks(range(values.shape[0]), table.index)
    for (y, x), value in np.ndenumerate(values) if values.size <= 400 else ():
        if not np.isnan(value):
            shade = "white" if abs(value) > 0.6 * high else "black"
            axes.text(x, y, format(value, form), ha="center", va="center", fontsize=7, color=shade, in_layout=False)


@mpl.rc_context(STYLE)
def classes(table: pd.DataFrame) -> Figure:
    """Draw `tables.class_differences`, for the classes that change most."""
    table = table[table.index.isin(table.abs().max(axis=1).nlargest(MOST_CLASSES).index)].T
    figure, (axes,) = _axes(11, 1.4 + 0.26 * len(table))
    reach = max(float(table.abs().max().max()), 1.0)
    _heat(axes, table, "RdBu", -reach, reach, "+.1f")
    figure.colorbar(axes.images[0], label="IoU points")
    return figure


@mpl.rc_context(STYLE)
def confusion(result: Result) -> Figure:
    """Draw where each true class's pixels go, in percent, for the most frequent classes."""
    counts, names = result.arrays["confusion"], list(result.metrics["iou"])
    kept = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_CLASSES])
    shares = pd.DataFrame(100 * ratio(counts, counts.sum(axis=1, keepdims=True)), names, names).iloc[kept, kept]
    figure, (axes,) = _axes(3 + 0.35 * len(kept), 2.5 + 0.3 * len(kept))
    _heat(axes, shares, "Blues", 0, 100, ".0f")
    axes.set(xlabel="predicted", ylabel="true", title=result.name)
    return figure


def _legend(figure: Figure, study: Study) -> None:
    handles = [Patch(color=_colour(place)) for place in range(len(study.rows))]
    labels = [f"{place}  {row.label}" for place, row in enumerate(study.rows, 1)]
    figure.legend(handles, labels, loc="outside lower center", ncols=2, frameon=False)


@mpl.rc_context(STYLE)
def curves(study: Study) -> Figure:
    """Draw each run's cross-entropy, frame and video models apart, and mIoU where it was taken during training."""
    histories = {result: pd.read_csv(result.run.history_file) for result in study.results}
    titles = dict.fromkeys("video models" if row.is_video else "frame models" for row in study.rows)
    titles |= {"validation": None} if any("val_miou" in each for each in histories.values()) else {}
    figure, axes = _axes(11, 3.4 + 0.09 * len(study.rows), len(titles))
    panels = dict(zip(titles, axes, strict=True))
    for place, row in enumerate(study.rows):
        own = "video models" if row.is_video else "frame models"
        for history in map(histories.__getitem__, row.results):
            for column, panel in (("cross_entropy", own), ("val_miou", "validation")):
                if column in history:
                    points = history[["step", column]].dropna()
                    line = points[column].rolling(max(len(points) // 50, 1), min_periods=1, center=True).mean()
                    panels[panel].plot(points["step"], line, "o-"[len(line) > 9 :], color=_colour(place), lw=1, ms=3)
    for title, panel_axes in panels.items():
        panel_axes.set(title=title, xlabel="step", ylabel="mIoU" if title == "validation" else "cross-entropy")
    _legend(figure, study)
    return figure


@mpl.rc_context(STYLE)
def speed(study: Study) -> Figure:
    """Draw each row's score against its time for a frame."""
    table, title = tables.scores(study), TITLES[measures(study)[0]]
    figure, (axes,) = _axes(11, 3.6 + 0.09 * len(study.rows))
    for place, (time, score, spread) in enumerate(table[["ms/frame", title, f"{title} sd"]].to_numpy()):
        axes.errorbar(time, score, np.nan_to_num(spread), fmt="o", color=_colour(place))
        axes.annotate(str(place + 1), (time, score), (5, 2), textcoords="offset points")
    axes.set(xlabel="milliseconds for a frame", ylabel=title, xlim=(0, None))
    _legend(figure, study)
    return figure


@mpl.rc_context(STYLE)
def filmstrip(results: Sequence[Result]) -> Figure:
    """Draw consecutive frames, their truth, and each run's masks."""
    strips = [read_arrays(result.run.filmstrip_file) for result in results]
    length = min(len(strip["names"]) for strip in strips)
    first = {key: strips[0][key][-length:] for key in ("names", "frames", "truth")}
    if any(list(strip["names"][-length:]) != list(first["names"]) for strip in strips):
        raise UserError("These runs were scored on different frames. Choose runs on one dataset and split.")
    palette = np.full((VOID + 1, 3), 255, np.uint8)
    palette[: len(strips[0]["palette"])] = strips[0]["palette"]
    lines = [first["frames"], palette[first["truth"]], *(palette[strip["masks"][-length:]] for strip in strips)]
    framed = np.pad(np.array(lines), [(0, 0), (0, 0), (1, 1), (1, 1), (0, 0)], constant_values=255)
    height, width = framed.shape[2:4]
    figure, (axes,) = _axes(15, 1.0 + 13.6 * len(lines) * height / (max(length, 4) * width))
    axes.imshow(np.vstack([np.hstack(line) for line in framed]))
    kinds = [result.settings["model.temporal"] or "frame model" for result in results]
    titles = kinds if len(set(kinds)) == len(kinds) else [result.name for result in results]
    axes.set_yticks((np.arange(len(lines)) + 0.5) * height, ["frame", "truth", *titles])
    axes.set_xticks((np.arange(length) + 0.5) * width, first["names"], fontsize=7)
    axes.tick_params(length=0)
    axes.set_frame_on(False)
    names = list(results[0].metrics["iou"])
    seen = np.unique([first["truth"], *(strip["masks"][-length:] for strip in strips)])
    shown = [i for i in seen if i != VOID][:MOST_CLASSES]
    handles = [Patch(color=palette[i] / 255) for i in shown]
    figure.legend(handles, [f" {names[i]}" for i in shown], loc="outside lower center", ncols=12, frameon=False)
    return figure
