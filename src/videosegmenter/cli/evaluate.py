"""`vseg evaluate`."""

import argparse
from functools import partial
from typing import TYPE_CHECKING, Any

from videosegmenter.cli.main import command_parser
from videosegmenter.errors import UserError

if TYPE_CHECKING:
    import torch


def _scores(options: argparse.Namespace, devices: "list[torch.device]") -> dict[str, Any]:
    """Score on one rank."""
    from videosegmenter.data.index import load_index
    from videosegmenter.files import read_yaml
    from videosegmenter.inference import ranks
    from videosegmenter.inference.evaluate import evaluate
    from videosegmenter.inference.model import Model
    from videosegmenter.training.store import Run

    model, config = Model.load(options.run, ranks.local_device(devices)), Run.of(options.run).config_file
    trained_on = (read_yaml(config).get("data") or {}) if config.exists() else {}
    dataset = options.dataset or model.spec.dataset
    if dataset is None:
        raise UserError(f"{options.run} does not name its dataset. Pass --dataset.")
    index = load_index(
        dataset, options.root or trained_on.get("root"), options.split or trained_on.get("val_split", "val")
    )
    return evaluate(model, index, multi_scale=options.multi_scale).metrics


def main(args: list[str]) -> None:
    """Score a run and print."""
    parser = command_parser("evaluate")
    parser.add_argument("run", metavar="RUN", help="a run folder or a checkpoint file")
    parser.add_argument("--data.root", dest="root", metavar="DIR", help="by default where the run was trained")
    parser.add_argument("--dataset", "--data.dataset", metavar="NAME", help="by default the run's")
    parser.add_argument("--split", help="by default the run's validation split")
    parser.add_argument("--multi-scale", action="store_true", help="average six scales, each with and without a flip")
    parser.add_argument(
        "--trainer.devices", dest="devices", type=int, default=-1, metavar="N", help="by default all GPUs"
    )
    parser.add_argument(
        "--trainer.accelerator", dest="accelerator", choices=["auto", "cpu", "gpu", "cuda"], default="auto"
    )
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    options = parser.parse_args(args)

    from videosegmenter.cli.printing import print_json, print_scores
    from videosegmenter.inference import ranks
    from videosegmenter.inference.devices import choose_devices

    ranks.join_torchrun()
    devices = choose_devices(options.accelerator, options.devices)
    metrics = ranks.launch(partial(_scores, options, devices), len(devices))
    if ranks.rank() == 0:
        print_json(metrics) if options.json else print_scores({options.run: metrics})
