"""`vseg benchmark`."""

from typing import Any

from videosegmenter.benchmark.settings import ROWS, Settings
from videosegmenter.cli.main import command_parser
from videosegmenter.cli.paths import user_path

COLUMNS = {  # key: title, factor and format
    "seconds": ("ms", 1e3, "{:,.1f}"),
    "peak_bytes": ("peak MB", 1e-6, "{:,.0f}"),
    "matrix_share": ("matrix rate", 1, "{:.0%}"),
    "their_seconds": ("its ms", 1e3, "{:,.1f}"),
    "their_peak_bytes": ("its peak MB", 1e-6, "{:,.0f}"),
    "ratio": ("ratio", 1, "{:.1f}x"),
    "difference": ("difference", 1, "{:.0e}"),
}


def _cells(row: dict[str, Any]) -> list[str]:
    figures = [form.format(factor * row[key]) if key in row else "" for key, (_, factor, form) in COLUMNS.items()]
    return [row["work"], row.get("against", ""), *figures]


def main(args: list[str]) -> None:
    """Measure and print."""
    parser = command_parser("benchmark")
    add = parser.add_argument
    add("--only", nargs="+", choices=ROWS, default=list(ROWS), metavar="ROW", help=f"any of: {', '.join(ROWS)}")
    add("--size", default=Settings.size, help="of the ViT (default %(default)s)")
    add("--patch", type=int, default=Settings.patch, help="by default %(default)s")
    add("--window", type=int, default=Settings.window, metavar="PIXELS", help="by default %(default)s")
    add("--clip-length", type=int, default=Settings.clip_length, metavar="N", help="by default %(default)s")
    add("--video", type=user_path, metavar="INPUT", help="footage for the row stream; by default it is generated")
    add("--short-side", type=int, metavar="PIXELS", help="the scale of our side of the row stream")
    add("--device", choices=["auto", "cpu", "gpu", "cuda"], default="auto", help="by default a GPU if there is one")
    add("--seconds", type=float, default=Settings.seconds, help="for which to repeat each side (default %(default)s)")
    add("--alone", action="store_true", help="leave out the alternatives, which are slow and need up to 12 GB")
    add("--json", action="store_true", help="print the table as JSON")
    options = vars(parser.parse_args(args))
    rows, alone, as_json = map(options.pop, ("only", "alone", "json"))

    from videosegmenter.benchmark.table import benchmark
    from videosegmenter.cli.printing import print_json, print_table

    table = benchmark(rows, Settings(**options), alone)
    if as_json:
        print_json(table)
        return
    print("{device}, {precision}, torch {torch}: {matrix_gflops:,.0f} GFLOP/s in a matrix product".format(**table))
    print_table(["", "against", *(title for title, _, _ in COLUMNS.values())], map(_cells, table["rows"]), left=2)
