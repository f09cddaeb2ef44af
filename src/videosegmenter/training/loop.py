"""What each rank does: train from the last save to the last step, then score."""

import logging
import warnings
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import torch
from lightning.fabric.plugins.environments import LightningEnvironment
from lightning.pytorch import Trainer
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities import disable_possible_user_warnings

from videosegmenter.data.clips import ClipSamples
from videosegmenter.data.distractors import DistractorSamples
from videosegmenter.data.module import ClipDataModule
from videosegmenter.data.pairs import PairSamples
from videosegmenter.data.transforms import Augmentation
from videosegmenter.files import atomic, write_json
from videosegmenter.inference import ranks
from videosegmenter.inference.checkpoint import Checkpoint, load_tensors
from videosegmenter.inference.devices import device_name
from videosegmenter.inference.evaluate import evaluate, stretches
from videosegmenter.inference.filmstrip import filmstrip
from videosegmenter.inference.model import Model
from videosegmenter.models.network import Network
from videosegmenter.progress import progress, say
from videosegmenter.training import hardware
from videosegmenter.training.callbacks import History, Supervisor
from videosegmenter.training.job import Job
from videosegmenter.training.module import SegmentationTask
from videosegmenter.training.start import describe, initialise
from videosegmenter.training.store import Run

PASSED_ON = {"gradient_clip_val", "deterministic", "benchmark", "detect_anomaly", "profiler", "enable_model_summary"}


def _trainer(
    job: Job, network: Network, devices: Sequence[torch.device], supervisor: Supervisor, steps: int
) -> Trainer:
    config, world = job.config, ranks.world_size()
    precision = hardware.precision(config, devices[0])
    memory = min(ranks.gather(hardware.device_memory(devices)))
    parts, checkpointing = hardware.fit_batch(network, config, world, memory, precision != "32-true")
    if checkpointing:
        network.enable_checkpointing()
    if config.trainer.compile:
        network.compile_blocks()
    logging.getLogger("lightning.pytorch").setLevel(logging.WARNING)  # its notes are about settings that are ours
    logging.getLogger("lightning.fabric").setLevel(logging.WARNING)
    disable_possible_user_warnings()
    warnings.filterwarnings("ignore", ".*LeafSpec.*")  # Lightning's own use of a name that PyTorch deprecates
    unused = config.trainer.strategy.endswith("unused_parameters_true")
    return Trainer(
        accelerator=devices[0].type,
        devices=len(devices) if devices[0].type == "cpu" else [device.index for device in devices],
        num_nodes=world // len(devices),
        strategy=DDPStrategy(find_unused_parameters=unused, gradient_as_bucket_view=True) if world > 1 else "auto",
        plugins=[LightningEnvironment()],  # the ranks exist already, whatever cluster this is
        precision=cast(Any, precision),
        accumulate_grad_batches=parts,
        max_steps=steps,
        callbacks=[supervisor],
        use_distributed_sampler=False,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        default_root_dir=supervisor.run.folder,
        **config.trainer.model_dump(include=PASSED_ON),
    )


def _validate(model: Model, job: Job, limit: float | None) -> float:
    if isinstance(limit, float):
        limit = max(round(limit * len(stretches(job.val, model.network.warmup))), 1)
    model.network.eval()
    miou = evaluate(model, job.val, cast(int | None, limit), show=False, skip=("tc",)).metrics["miou"]
    model.network.train()
    return miou or 0.0


def _train(job: Job, run: Run, start: Checkpoint | None, devices: Sequence[torch.device]) -> None:
    config, spec = job.config, describe(job, start)
    torch.manual_seed(config.seed)
    network, saved = Network(spec.architecture), {}
    if run.resume_file.exists():
        saved = load_tensors(run.resume_file, "Delete it to train this run from the start.")
        network.load_state_dict(saved["weights"])
        ranks.on_first_rank(lambda: say(f"Resuming at step {saved['step']}"))
    else:
        initialise(network, spec, start)
    learns = any(parameter.requires_grad for parameter in network.parameters())
    steps, history = range(saved.get("step", 0), job.total_steps * learns), History(**saved.get("history", {}))
    if steps:
        model, task = Model(network, spec), SegmentationTask(network, config, steps, saved.get("optimizer"))
        if config.trainer.num_sanity_val_steps:
            _validate(model, job, config.trainer.num_sanity_val_steps)
        augmentation = Augmentation(config.data, spec.short_side, tuple(255 * mean for mean in spec.architecture.mean))
        pairs = DistractorSamples if config.data.distractors else PairSamples
        sampler = pairs if config.data.history == "video" else ClipSamples
        unlabelled = config.loss.pretrain_steps(steps.stop) * config.data.batch_size
        samples = sampler(
            job.clips, config.data, augmentation, config.seed, network.needs_flow, unlabelled, job.train.videos
        )
        show = config.trainer.enable_progress_bar and ranks.rank() == 0
        with progress("Training", steps.stop, steps.start, show) as advance:
            supervisor = Supervisor(
                job, run, history, lambda: _validate(model, job, config.trainer.limit_val_batches), advance
            )
            trainer = _trainer(job, network, devices, supervisor, len(steps))
            if saved.get("loss_scale"):
                trainer.precision_plugin.load_state_dict(saved["loss_scale"])
            try:
                trainer.fit(task, ClipDataModule(samples, steps))
            finally:
                supervisor.restore_signals()
        supervisor.check_weights(task)

    def keep() -> None:
        record = run.record()
        assert record
        history.write(run)
        run.write_record(record.model_copy(update={"steps": steps.stop, "train_seconds": round(history.seconds, 1)}))
        Checkpoint(spec, network.state_dict()).write(run.checkpoint_file)

    ranks.on_first_rank(keep)


def _score(job: Job, run: Run, device: torch.device) -> None:
    checkpoint = Checkpoint.read(run.folder)
    model = Model(checkpoint.network().to(device), checkpoint.spec)
    scores = evaluate(model, job.val, show=job.config.trainer.enable_progress_bar)

    def keep() -> None:
        strip, seconds = filmstrip(model, job.val)
        for file, arrays in (
            (run.counts_file, scores.arrays),
            (run.filmstrip_file, strip | {"palette": model.palette}),
        ):
            with atomic(file) as partial:
                np.savez_compressed(partial, allow_pickle=False, **arrays)
        record = run.record()
        assert record
        record.weights, record.seconds_per_frame = checkpoint.digest(), seconds
        record.parameters = sum(parameter.numel() for parameter in model.network.parameters())
        record.device = device_name(device)
        run.write_record(record)
        run.resume_file.unlink(missing_ok=True)
        write_json(run.metrics_file, scores.metrics)

    ranks.on_first_rank(keep)


def train_and_score(job: Job, run: Run, start: Checkpoint | None, devices: Sequence[torch.device]) -> None:
    """Finish a run folder that the caller has locked. `devices` are those of this machine's ranks."""
    if not run.checkpoint_file.exists():
        _train(job, run, start, devices)
    _score(job, run, ranks.local_device(devices))
