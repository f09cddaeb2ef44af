"""The LightningModule that trains any network, frame by frame or on clips."""

from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch import Tensor

from videosegmenter.data.module import Batch
from videosegmenter.models.network import Network
from videosegmenter.training.config import Config, OptimizerConfig
from videosegmenter.training.losses import segmentation_losses, selection_losses


def learning_rate(peak: float, step: int, total: int, config: OptimizerConfig) -> float:
    """Decay polynomially from `peak` to `min_lr`, after a linear warm-up."""
    floor = min(config.min_lr, peak)
    warm = min((step + 1) / (config.warmup_steps + 1), 1)
    return warm * ((peak - floor) * (1 - step / total) ** config.power + floor)


class SegmentationTask(LightningModule):
    """Runs the optimiser `steps` of a run, which start above zero when it resumes.

    The learning rate and the random numbers of a step depend on its number alone, so nothing but the weights and the
    optimiser's state has to be saved.
    """

    def __init__(self, network: Network, config: Config, steps: range, optimizer_state: dict[str, Any] | None) -> None:
        super().__init__()
        self.network, self.config, self.steps, self.optimizer_state = network, config, steps, optimizer_state

    @property
    def step(self) -> int:
        """Optimiser steps done since the run began."""
        return self.steps.start + self.global_step

    def configure_optimizers(self) -> torch.optim.Optimizer:
        config = self.config.optimizer
        members: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self.network.named_parameters():
            if parameter.requires_grad:
                peak = (name.startswith("encoder.") and config.encoder_lr) or config.lr
                decays = name.endswith("weight") and parameter.ndim > 1
                members.setdefault((peak, config.weight_decay * decays), []).append(parameter)
        groups = [{"params": params, "peak": peak, "weight_decay": decay} for (peak, decay), params in members.items()]
        fused = self.trainer.precision != "16-mixed"  # a fused step would keep Lightning from clipping scaled gradients
        optimizer: torch.optim.Optimizer
        if config.name == "sgd":
            optimizer = torch.optim.SGD(groups, config.lr, config.momentum, nesterov=True)
        else:
            kind = torch.optim.AdamW if config.name == "adamw" else torch.optim.Adam
            optimizer = kind(groups, config.lr, (config.momentum, 0.999), fused=fused)
        if self.optimizer_state:
            optimizer.load_state_dict(self.optimizer_state)
        return optimizer

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        part = batch_idx % self.trainer.accumulate_grad_batches * self.trainer.world_size + self.global_rank
        seed = int(np.random.SeedSequence([self.config.seed, 2, self.step, part]).generate_state(1)[0])
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            torch.cuda.manual_seed(seed)
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = learning_rate(group["peak"], self.step, self.steps.stop, self.config.optimizer)

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, Tensor]:
        logits, own = self.network.unroll(batch["frames"], batch["times"], batch["flow"])
        if not self.config.loss.joint and self.step >= self.config.loss.pretrain_steps(self.steps.stop):
            own = {name: 0 * term for name, term in own.items()}  # DDP needs a gradient for every weight
        losses = selection_losses if self.config.model.selects else segmentation_losses
        terms = losses(logits, batch["labels"], self.config.loss.iou_weight) | own
        return {
            "loss": torch.stack(list(terms.values())).sum(),
            **{name: term.detach() for name, term in terms.items()},
        }
