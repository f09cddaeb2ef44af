"""Estimate the GPU hours and memory of the Cityscapes grid from its arithmetic. Nothing is measured.

python benchmarks/grid_estimate.py
"""

from collections import defaultdict

from videosegmenter.ablation.plan import TYPICAL_CLIPS, Cell, make_plan
from videosegmenter.ablation.sweep import expand
from videosegmenter.models.architecture import Architecture
from videosegmenter.models.blank import shapes_only
from videosegmenter.models.network import Network
from videosegmenter.training.hardware import clip_bytes, weight_bytes

RATE = 120e12  # FLOP/s that a GPU is assumed to sustain in bf16
SECONDS_TO_A_FRAME = 0.05 / 8  # of eight loader workers
LEAST_STEP = 0.04  # seconds, for launching the kernels


def estimate(cell: Cell) -> tuple[float, float, float]:
    """Return hours, and GB for one clip without and with gradient checkpointing."""
    config = cell.experiment.config
    data = config.data
    steps = config.trainer.total_steps(TYPICAL_CLIPS / data.batch_size)
    step = max(2 * cell.cost / steps / RATE, data.batch_size * data.clip_length * SECONDS_TO_A_FRAME, LEAST_STEP)
    with shapes_only():
        network = Network(Architecture(model=config.model, num_classes=19, crop=data.crop, history=data.before))
    plain, saving = ((weight_bytes(network) + clip_bytes(network, config, 2.5, on)) / 1e9 for on in (False, True))
    return steps * step / 3600, plain, saving


def main() -> None:
    """Print a row for each encoder and decoder, with a column for each model."""
    rows, total = defaultdict(dict), 0.0
    for cell in make_plan(expand(["cityscapes"]), {}, None):
        hours, plain, saving = estimate(cell)
        name = f"{cell.parameters['model.size']}/{cell.parameters['model.patch']}, {cell.parameters['model.decoder']}"
        rows[name][cell.parameters["variant"]] = f"{hours:.0f} h, {plain:.0f} ({saving:.0f}) GB"
        total += hours
    for name, cells in rows.items():
        print(f"| {name} | {cells['frame']} | {cells['no-mse']} | {cells['mse']} |")
    print(f"In all: {total:.0f} hours")


if __name__ == "__main__":
    main()
