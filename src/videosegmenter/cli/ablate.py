"""`vseg ablate`."""

import argparse
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from videosegmenter.cli import overrides
from videosegmenter.cli.fit import add_stale_option
from videosegmenter.cli.main import command_parser
from videosegmenter.errors import UserError, require_extra

if TYPE_CHECKING:
    from videosegmenter.ablation.plan import Cell
    from videosegmenter.ablation.runner import Launcher


def add_only_option(parser: argparse.ArgumentParser) -> None:
    """Add the choice that `ablate` and `fetch` share."""
    parser.add_argument(
        "--only",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="for instance size=tiny variant=frame,mse",
    )


def _parse(args: list[str]) -> tuple[argparse.Namespace, dict[str, Any]]:
    parser = command_parser("ablate", epilog=overrides.HELP)
    parser.add_argument("sweeps", nargs="+", metavar="SWEEP", help="a W&B sweep file, or a name like cityscapes")
    parser.add_argument("--out", type=Path, metavar="RUNS", help="the folder of runs, which also gets report.html")
    add_only_option(parser)
    parser.add_argument("--seeds", type=int, metavar="N", help="run every cell with the seeds 0 to N-1")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="cells that share the GPUs or the cores")
    parser.add_argument("--cluster", choices=["slurm", "local"], help="submit the cells through submitit")
    parser.add_argument(
        "--slurm",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="for instance partition=gpu time=600",
    )
    parser.add_argument("--dry-run", action="store_true", help="show the plan, and stop; this needs no data")
    parser.add_argument("--json", action="store_true", help="print the runs as JSON")
    add_stale_option(parser)
    options, settings = overrides.parse(parser, args)
    if not (options.out or options.dry_run):
        raise UserError("Say where the runs go, with --out RUNS.")
    if options.jobs < 1:
        raise UserError(f"--jobs must be 1 or more, not {options.jobs}.")
    options.out = (options.out or Path("runs")).expanduser().absolute()
    return options, settings


def _show(cells: "Sequence[Cell]") -> None:
    from videosegmenter.cli.printing import print_table

    keys = dict.fromkeys(key for cell in cells for key in cell.parameters)
    varied = [key for key in keys if len({str(cell.parameters.get(key)) for cell in cells}) > 1]
    named = ("config", "model.size", "model.patch", "model.decoder", "variant", "seed")  # already in each name
    varied = [key for key in varied if key not in named]
    rows = [
        [
            cell.name,
            *(str(cell.parameters.get(key, "")) for key in varied),
            cell.status + " (stale)" * cell.stale,
            cell.summary().get("metrics", {}).get("miou"),
        ]
        for cell in cells
    ]
    print_table(["run", *varied, "status", "mIoU"], rows, left=2 + len(varied))


def _check_disk(cells: "Sequence[Cell]", options: argparse.Namespace) -> None:
    from videosegmenter.progress import say

    planned = [cell for cell in cells if cell.status == "planned"]
    kept = sum(cell.kept_bytes for cell in planned)
    peak = kept + sum(sorted((cell.passing_bytes for cell in planned), reverse=True)[: options.jobs])
    free = shutil.disk_usage(next(path for path in (options.out, *options.out.parents) if path.exists())).free
    say(
        f"{len(cells)} runs, {len(planned)} to do. "
        f"Disk: about {kept / 1e9:.2f} GB kept, {peak / 1e9:.2f} GB at the peak, {free / 1e9:.0f} GB free."
    )
    if peak > free and not options.dry_run:
        raise UserError(
            f"{options.out} has too little free space for these runs. Free some, or narrow the grid with --only."
        )


def _launcher(cells: "Sequence[Cell]", options: argparse.Namespace) -> "Launcher":
    from videosegmenter.ablation.runner import ThisMachine

    if not options.cluster:
        return ThisMachine(ThisMachine.visible_gpus(cells[0]), options.jobs)
    require_extra("slurm", "--cluster", "submitit")
    from videosegmenter.ablation.slurm import Cluster

    pairs = (item.partition("=") for item in options.slurm)
    settings = {key: int(text) if text.isdigit() else text for key, _, text in pairs}
    return Cluster(options.cluster, options.out, settings, options.jobs)


def _run(cells: "Sequence[Cell]", options: argparse.Namespace) -> int:
    """Check what the cells need, run them, and return a signal that stopped them."""
    from videosegmenter.ablation.runner import run_plan
    from videosegmenter.files import write_json
    from videosegmenter.report.page import write_report
    from videosegmenter.training.fit import stale_error
    from videosegmenter.training.start import fetch_weights

    if options.stale is None and (stale := [cell.run for cell in cells if cell.stale and cell.run]):
        raise stale_error(stale)
    fetch_weights(cell.experiment for cell in cells if cell.status == "planned")
    launcher = _launcher(cells, options)

    def changed() -> None:
        write_json(options.out / "ablation.json", [cell.summary() for cell in cells])
        if any(cell.status in ("done", "reused") for cell in cells):
            write_report(options.out, options.out / "report.html")

    if all(cell.status == "reused" for cell in cells):
        changed()
    return run_plan(cells, options.out, launcher, [f"--stale={options.stale}"] if options.stale else [], changed)


def main(args: list[str]) -> int:
    """Plan a grid and run it. The exit status is 1 if a run failed."""
    options, settings = _parse(args)

    from videosegmenter.ablation.plan import make_plan
    from videosegmenter.ablation.sweep import expand
    from videosegmenter.cli.printing import print_json
    from videosegmenter.progress import say

    grid = expand(options.sweeps, options.only, options.seeds)
    try:
        cells = make_plan(grid, settings, options.out, options.stale)
    except UserError as error:
        if not options.dry_run:
            raise
        cells = make_plan(grid, settings, None)
        say(f"Planning without the data. {error}")
    if not options.json:
        _show(cells)
    _check_disk(cells, options)
    stopped = 0 if options.dry_run else _run(cells, options)
    failed = sum(cell.status == "failed" for cell in cells)
    if options.json:
        print_json([cell.summary() for cell in cells])
    elif any(cell.status in ("done", "failed") for cell in cells):
        _show(cells)
    if stopped:
        say("Stopped. The same command goes on from here.")
    elif failed:
        say(
            f"{failed} of {len(cells)} runs failed, with logs in {options.out / 'logs'}. The same command retries them."
        )
    if not options.dry_run and (options.out / "report.html").exists():
        (say if options.json else print)(f"Report: {options.out / 'report.html'}")
    return 128 + stopped if stopped else int(bool(failed))
