"""`vseg fetch`."""

from videosegmenter.cli import overrides
from videosegmenter.cli.ablate import add_only_option
from videosegmenter.cli.main import command_parser


def main(args: list[str]) -> None:
    """Fill the Hugging Face cache, so that machines which share it can train offline."""
    parser = command_parser("fetch", epilog=overrides.HELP)
    parser.add_argument("sweeps", nargs="*", metavar="SWEEP", help="a W&B sweep file, or a name like cityscapes")
    parser.add_argument("-c", "--config", metavar="EXPERIMENT", help="one experiment, in place of a sweep")
    add_only_option(parser)
    options, settings = overrides.parse(parser, args)
    if not (options.sweeps or options.config):
        parser.error("name a SWEEP, or an experiment with --config")

    from videosegmenter.ablation.plan import make_plan
    from videosegmenter.ablation.sweep import expand
    from videosegmenter.training.start import fetch_weights

    grid = [{"config": options.config}] if options.config else expand(options.sweeps, options.only)
    files = fetch_weights(cell.experiment for cell in make_plan(grid, settings, None))
    print("\n".join(f"{name}: {file}" for name, file in files.items()) or "These runs need no pretrained weights.")
