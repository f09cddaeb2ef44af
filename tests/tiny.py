"""Models small enough to test in milliseconds."""

import torch

from videosegmenter.data.toy import CLASSES
from videosegmenter.inference.checkpoint import Checkpoint, Spec
from videosegmenter.models.architecture import Architecture, ModelConfig
from videosegmenter.models.network import Network
from videosegmenter.registry import DECODERS, TEMPORAL

# Overrides that make any experiment train for two steps, from random weights.
QUICK = ["--trainer.max_steps", "2", "--data.batch_size", "2", "--trainer.accelerator", "cpu"]
SHRUNK = [*QUICK, "--model.size", "micro", "--model.weights", "null", "--data.crop", "32", "--data.short_side", "32"]

# Every registered decoder and temporal module, so that a new one is tested as soon as it exists.
MODELS = {
    **{f"frame-{name}": {"decoder": name} for name in DECODERS.names()},
    **{name: {"temporal": name} for name in TEMPORAL.names()},
    "videosegmenter-mask": {"temporal": "videosegmenter", "decoder": "mask"},
    "no-history": {"temporal": "videosegmenter", "no_history": True},
    "dccae-select": {"temporal": "dccae", "select": True, "output_smoothing": 0.3, "decoder": "colour"},
}


def tiny_network(num_classes=5, history=3, crop=(32, 32), **model):
    """Build a network whose weights are all disturbed, so that no branch is still the identity."""
    torch.manual_seed(0)
    config = ModelConfig(**({"size": "micro", "patch": 8} if "encoder" not in model else {}) | model)
    network = Network(
        Architecture(model=config, num_classes=num_classes, crop=crop, history=history * bool(config.temporal))
    )
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    return network.eval()


def tiny_checkpoint(short_side=48, window=(32, 32), stride=(24, 24), classes=CLASSES, **model):
    network = tiny_network(len(classes.names), crop=window, **model)
    spec = Spec(
        architecture=network.architecture,
        class_names=classes.names,
        palette=classes.palette,
        short_side=short_side,
        window=window,
        stride=stride,
        dataset="toy",
    )
    return Checkpoint(spec, network.state_dict())
