"""The DataModule: batches of clips, in an order that does not depend on the number of devices or workers."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypedDict

import cv2
import numpy as np
import torch
from lightning.pytorch import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from videosegmenter.cores import usable_cores
from videosegmenter.data.clips import ClipSamples
from videosegmenter.data.labels import VOID
from videosegmenter.errors import UserError


class Batch(TypedDict):
    """Clips as they travel to the device."""

    frames: Tensor  # (B, T, 3, H, W) uint8
    times: list[int]  # the L times at which some clip has a label
    labels: Tensor  # (B, L, H, W) uint8
    flow: Tensor | None  # (B, T, 2, H, W)


@dataclass
class Batches(Dataset[Batch | UserError]):
    """The batches of one rank, from a given optimiser step to the last."""

    samples: ClipSamples
    size: int
    numbers: range  # of this rank's batches among those of all ranks

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, place: int) -> Batch | UserError:
        first = self.numbers[place] * self.size
        try:
            samples = [self.samples[number] for number in range(first, first + self.size)]
        except UserError as error:
            return error  # raised from a worker, it would arrive wrapped in a traceback
        times = sorted({t for sample in samples for t in sample.masks})
        void = np.full(samples[0].frames.shape[1:3], VOID, np.uint8)
        flows = [sample.flow for sample in samples if sample.flow is not None]
        return Batch(
            frames=torch.from_numpy(np.stack([sample.frames for sample in samples])).movedim(-1, 2),
            times=times,
            labels=torch.from_numpy(np.array([[sample.masks.get(t, void) for t in times] for sample in samples])),
            flow=torch.from_numpy(np.stack(flows)).movedim(-1, 2) if flows else None,
        )


class _Loader(DataLoader[Batch]):
    def __iter__(self) -> Iterator[Batch]:  # type: ignore[override]
        for batch in super().__iter__():
            if isinstance(batch, UserError):
                raise batch
            yield batch


def _start_worker(_: int) -> None:
    cv2.setNumThreads(0)
    if hasattr(os, "setpgid"):
        os.setpgid(0, 0)  # out of reach of Ctrl-C, so that the trainer can finish its step and save


def _as_is(batch: Any) -> Any:
    return batch


class ClipDataModule(LightningDataModule):
    """Serves the optimiser `steps` as one long epoch, each cut into as many parts as devices and accumulation need."""

    def __init__(self, samples: ClipSamples, steps: range) -> None:
        super().__init__()
        self.samples, self.steps = samples, steps

    def train_dataloader(self) -> DataLoader[Batch]:
        trainer, config = self.trainer, self.samples.config
        assert trainer is not None
        parts = trainer.world_size * trainer.accumulate_grad_batches
        numbers = range(self.steps.start * parts + trainer.global_rank, self.steps.stop * parts, trainer.world_size)
        on_gpu = trainer.strategy.root_device.type != "cpu"
        workers = config.num_workers
        if workers is None:  # on a CPU the model needs the cores
            workers = min(max(usable_cores() // trainer.num_devices - 1, 1), 8) if on_gpu else 0
        batches = Batches(self.samples, config.batch_size // parts, numbers)
        return _Loader(
            batches,  # type: ignore[arg-type]
            batch_size=None,
            collate_fn=_as_is,
            num_workers=workers,
            worker_init_fn=_start_worker,
            pin_memory=on_gpu,
        )
