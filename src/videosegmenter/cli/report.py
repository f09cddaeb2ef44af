"""`vseg report`."""

from videosegmenter.cli.main import command_parser
from videosegmenter.cli.paths import user_path
from videosegmenter.errors import UserError


def main(args: list[str]) -> None:
    """Write the page and its tables."""
    parser = command_parser("report")
    parser.add_argument("runs", type=user_path, metavar="RUNS", help="a folder with runs in or below it")
    parser.add_argument("--out", type=user_path, metavar="FILE.html", help="by default RUNS/report.html")
    options = parser.parse_args(args)
    out = options.out or options.runs / "report.html"
    if out.suffix.lower() not in (".html", ".htm") or out.is_dir():
        raise UserError(f"--out {out} must name a file that ends in .html.")

    from videosegmenter.report.page import write_report

    page, *tables = write_report(options.runs, out)
    print(f"Tables: {', '.join(path.name for path in tables)}\nReport: {page}")
