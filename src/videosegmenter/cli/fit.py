"""`vseg fit`."""

import argparse
import os
from pathlib import Path

from videosegmenter.cli import overrides
from videosegmenter.cli.main import command_parser
from videosegmenter.errors import UserError


def add_stale_option(parser: argparse.ArgumentParser) -> None:
    """Add the choice that `fit` and `ablate` share."""
    parser.add_argument(
        "--stale", choices=["keep", "repeat"], help="what to do with a run whose model code has changed"
    )


def main(args: list[str]) -> None:
    """Train, score and print."""
    parser = command_parser("fit", epilog=overrides.HELP)
    parser.add_argument(
        "-c", "--config", required=True, metavar="EXPERIMENT", help="a YAML file, or a name like camvid/segmenter"
    )
    parser.add_argument("--out", type=Path, metavar="RUN", help="the run folder")
    parser.add_argument(
        "--runs",
        type=Path,
        default=os.environ.get("VSEG_RUNS"),
        help="in place of --out: a folder in which the run is found or named by its config ($VSEG_RUNS)",
    )
    parser.add_argument("--baseline", metavar="RUN", help="the frame model of a video experiment")
    parser.add_argument("--init", metavar="RUN", help="a run to fine-tune, with any classes")
    parser.add_argument("--print_config", action="store_true", help="print the resolved config, and stop")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    add_stale_option(parser)
    options, settings = overrides.parse(parser, args)
    given = {"baseline.run": options.baseline, "init": options.init}
    settings |= {key: str(Path(run).expanduser().absolute()) for key, run in given.items() if run}

    import yaml

    from videosegmenter.cli.printing import print_json, print_scores
    from videosegmenter.inference import ranks
    from videosegmenter.training.experiment import resolve
    from videosegmenter.training.fit import fit, locate
    from videosegmenter.training.job import prepare
    from videosegmenter.training.store import Run

    experiment = resolve(options.config, settings)
    if options.print_config:
        print(yaml.safe_dump(experiment.config.model_dump(mode="json"), sort_keys=False, allow_unicode=True), end="")
        return
    if not (options.out or options.runs):
        raise UserError("Say where the run goes, with --out RUN.")
    ranks.join_torchrun()
    job = prepare(experiment)
    run = (
        Run(options.out.expanduser())
        if options.out
        else ranks.on_first_rank(lambda: locate(job, options.runs.expanduser()))
    )
    fit(job, run, options.stale, managed=not options.out)
    if ranks.rank():
        return
    if options.json:
        print_json(run.metrics())
        return
    shown = {run.folder.name: run}
    if job.baseline_key:
        frame = (
            locate(job.baseline, run.folder.absolute().parent) if job.baseline else Run.of(str(job.config.baseline.run))
        )
        record = frame.record()
        if record and frame.finished and record.data["val_labelled"] == job.digests["val_labelled"]:
            shown = {"baseline": frame} | shown
    print_scores({name: each.metrics() for name, each in shown.items()})
