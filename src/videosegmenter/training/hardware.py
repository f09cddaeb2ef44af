"""Fitting the recipe's global batch onto the devices that are there."""

import os
from collections.abc import Sequence

import torch
from torch import nn

from videosegmenter.errors import UserError
from videosegmenter.inference.devices import mixed_dtype
from videosegmenter.models.network import Network
from videosegmenter.models.transformer import Block
from videosegmenter.training.config import Config

SAVED_PER_CHANNEL = 18  # values that a block keeps for the backward pass, for each channel of each token
PRECISIONS = {None: "32-true", torch.bfloat16: "bf16-mixed", torch.float16: "16-mixed"}


def usable_devices(available: int, batch_size: int) -> int:
    """Return the most devices that divide the batch."""
    return max(count for count in range(1, available + 1) if batch_size % count == 0)


def precision(config: Config, device: torch.device) -> str:
    """Resolve `trainer.precision`."""
    chosen = config.trainer.precision
    return PRECISIONS[mixed_dtype(device)] if chosen == "auto" else str(chosen)


def device_memory(devices: Sequence[torch.device]) -> int:
    """Return the bytes that each process has."""
    if devices[0].type == "cuda":
        return min(torch.cuda.get_device_properties(device).total_memory for device in devices)
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // len(devices)


def block_count(part: nn.Module | None) -> int:
    """Count transformer blocks."""
    return sum(isinstance(module, Block) for module in part.modules()) if part else 0


def weight_bytes(network: Network) -> int:
    """Count the bytes of the weights, with their gradients and Adam's state."""
    return sum(p.numel() * (16 if p.requires_grad else 4) for p in network.parameters())


def clip_bytes(network: Network, config: Config, value_bytes: float, checkpointing: bool) -> float:
    """Estimate, on the high side, the activations of one clip."""
    shape, frames = network.encoder.shape, config.data.clip_length
    pixels = config.data.crop[0] * config.data.crop[1]
    passes = frames * (block_count(network.encoder) * bool(config.model.train_encoder) + block_count(network.decoder))
    passes += block_count(network.temporal) * frames * (frames - 1) // 2
    saved = passes * (2 if checkpointing else SAVED_PER_CHANNEL) + frames * SAVED_PER_CHANNEL
    logits = 4 * 4 * frames * pixels * network.architecture.num_classes
    return saved * pixels / shape.stride**2 * shape.dim * value_bytes + logits


def fit_batch(network: Network, config: Config, ranks: int, memory: int, mixed: bool) -> tuple[int, bool]:
    """Choose accumulation steps and gradient checkpointing, so that activations take half of what is free."""
    trainer, share = config.trainer, config.data.batch_size // ranks
    room, value_bytes = (memory - weight_bytes(network)) / 2, 2.5 if mixed else 4
    checkpointing = trainer.gradient_checkpointing
    if checkpointing is None:
        checkpointing = clip_bytes(network, config, value_bytes, False) > room
    if parts := trainer.accumulate_grad_batches:
        if share % parts:
            raise UserError(
                f"trainer.accumulate_grad_batches {parts} does not divide each device's {share} clips. "
                "data.batch_size is the global batch: raise it, or leave the accumulation out."
            )
        return parts, checkpointing
    together = int(room // clip_bytes(network, config, value_bytes, checkpointing))
    return share // usable_devices(max(min(together, share), 1), share), checkpointing
