"""Results, on standard output."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from videosegmenter.metrics.titles import TITLES


def print_json(value: Any) -> None:
    """Print one JSON value."""
    print(json.dumps(value, indent=2, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], left: int = 1) -> None:
    """Print a table whose cells stay text, with all but the first `left` columns aligned right."""
    table = Table(box=box.SIMPLE_HEAD)
    for place, title in enumerate(header):
        table.add_column(Text(title), justify="left" if place < left else "right", overflow="fold")
    for row in rows:
        table.add_row(
            *(Text("" if cell is None else f"{cell:.2f}" if isinstance(cell, float) else str(cell)) for cell in row)
        )
    console = Console()
    (console if console.is_terminal else Console(width=200)).print(table)


def print_scores(columns: Mapping[str, Mapping[str, Any]]) -> None:
    """Print the scores of one or more runs side by side."""
    scores = list(columns.values())
    present = dict.fromkeys(key for each in scores for key, value in each.items() if isinstance(value, int | float))
    keys = [key for key in TITLES | present if key in present or key == "tc"]
    rows = [[TITLES.get(key, key.replace("_", " ")), *(each.get(key, "n/a") for each in scores)] for key in keys]
    names = dict.fromkeys(name for each in scores for name, value in each.get("iou", {}).items() if value is not None)
    rows += [[f"IoU {name}", *(each["iou"].get(name) for each in scores)] for name in names]
    print_table(["", *columns], rows)
    if len(scores) == 1 and (sequences := scores[0].get("sequences")):
        shown = "j_mean", "f_mean", "t_mean"
        print_table(
            ["sequence", *(TITLES[key] for key in shown)],
            ([name, *map(each.get, shown)] for name, each in sequences.items()),
        )
    flow = next((each["tc_flow"] for each in scores if "tc_flow" in each), None)
    print(
        f"TC's optical flow: {flow}"
        if flow
        else "TC was not computed: it needs the images and masks of consecutive frames."
    )
