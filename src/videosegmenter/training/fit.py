"""Bringing a run folder to its end: reusing, resuming or training it, after its baseline."""

import os
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Literal

import torch
import yaml

from videosegmenter.errors import UserError
from videosegmenter.files import write_text
from videosegmenter.inference import ranks
from videosegmenter.inference.checkpoint import Checkpoint
from videosegmenter.inference.devices import choose_devices
from videosegmenter.progress import say
from videosegmenter.training.hardware import usable_devices
from videosegmenter.training.job import Job, code_digest, run_name
from videosegmenter.training.layers import flatten
from videosegmenter.training.store import Record, Run, find_run
from videosegmenter.training.tracking import tracked

Stale = Literal["keep", "repeat"] | None


def locate(job: Job, runs: Path) -> Run:
    """Return the job's folder among `runs`."""
    return find_run(runs, job.key, run_name(job.experiment))


def is_stale(job: Job, run: Run) -> bool:
    """Say whether the folder holds weights from other model code than today's."""
    record = run.record()
    return bool(record and run.has_weights and record.code != code_digest(job.config.model))


def stale_error(runs: list[Run]) -> UserError:
    """Ask the user to choose."""
    names = ", ".join(str(run.folder) for run in runs)
    return UserError(f"Stale: the model's code has changed since {names} ran. Pass --stale keep or --stale repeat.")


def _refuse_other_run(job: Job, run: Run) -> None:
    record = run.record()
    if not run.has_weights or (record and record.key == job.key):
        return
    if record is None:
        reason = "it holds a model that `vseg fit` did not write"
    else:
        old, new = flatten(record.recipe), flatten(job.config.recipe())
        changes = [
            f"{key} was {old.get(key)}, and is now {new.get(key)}" for key in old | new if old.get(key) != new.get(key)
        ]
        reason = "; ".join(changes[:4]) or (
            "the data has changed" if record.data != job.digests else "it started from other weights"
        )
    raise UserError(f"{run.folder} holds a different run: {reason}. Choose another --out, or delete that folder.")


def _devices(job: Job) -> list[torch.device]:
    """Return the devices of this machine's ranks, as many as divide the batch."""
    trainer, batch = job.config.trainer, job.config.data.batch_size
    if torch.distributed.is_initialized():
        if batch % ranks.world_size():
            raise UserError(
                f"data.batch_size {batch} cannot be shared by {ranks.world_size()} ranks. Start a divisor of it."
            )
        return choose_devices(trainer.accelerator, int(os.environ["LOCAL_WORLD_SIZE"]))
    if trainer.num_nodes > 1:
        raise UserError("trainer.num_nodes above 1 needs one command on every machine. Start `vseg fit` with torchrun.")
    devices = choose_devices(trainer.accelerator, trainer.devices)
    count = usable_devices(len(devices), batch)
    if count < len(devices):
        say(f"Using {count} of {len(devices)} devices, so that they divide data.batch_size {batch}")
    return devices[:count]


def _claim(job: Job, run: Run, baseline: Checkpoint | None, stale: Stale, managed: bool) -> bool:
    """Make a locked folder this job's, and say whether work is left."""
    _refuse_other_run(job, run)
    record, baseline_weights = run.record(), baseline.digest() if baseline else None
    if record and run.has_weights and record.baseline_weights != baseline_weights:
        if not (managed or stale == "repeat"):
            raise UserError(
                f"{run.folder} started from other baseline weights. Choose another --out, or pass --stale repeat."
            )
        run.set_aside()
    elif is_stale(job, run):
        if stale is None:
            raise stale_error([run])
        if stale == "repeat":
            run.set_aside()
    if run.finished:
        Checkpoint.read(run.folder)  # a damaged one is not a finished run
        return False
    if not run.has_weights:
        run.metrics_file.unlink(missing_ok=True)
        record = Record(
            key=job.key,
            experiment=job.experiment.name,
            variant=job.experiment.variant,
            recipe=job.config.recipe(),
            data=job.digests,
            code=code_digest(job.config.model),
            baseline_key=job.baseline_key,
            baseline_weights=baseline_weights,
            init_weights=start.digest() if (start := job.experiment.start) and not baseline else None,
        )
        run.write_record(record)
    write_text(run.config_file, yaml.safe_dump(job.config.model_dump(mode="json"), sort_keys=False, allow_unicode=True))
    return True


def fit(job: Job, run: Run, stale: Stale = None, managed: bool = False, track: bool = True) -> None:
    """Finish a run. A baseline that was not given is found or trained in the folder above it.

    A `managed` folder was chosen by its key, not by the user: if another command has it, this one waits for the result.
    """
    devices, start = _devices(job), job.experiment.start
    with ExitStack() as stack:

        def enter() -> None:
            stack.enter_context(run.locked(wait=managed))
            _refuse_other_run(job, run)

        ranks.on_first_rank(enter)
        if job.baseline:
            frame_run = ranks.on_first_rank(partial(locate, job.baseline, run.folder.absolute().parent))
            fit(job.baseline, frame_run, stale, managed=True, track=False)
            start = Checkpoint.read(frame_run.folder)
        unfinished = ranks.on_first_rank(lambda: _claim(job, run, start if job.baseline_key else None, stale, managed))
        if track:
            stack.enter_context(tracked(job, run))
        if not unfinished:
            ranks.on_first_rank(lambda: say(f"Reusing the finished run {run.folder}"))
            return
        from videosegmenter.training.loop import train_and_score  # Lightning takes seconds to import

        ranks.on_first_rank(lambda: say(f"Training {run.folder}"))
        ranks.launch(partial(train_and_score, job, run, start, devices), len(devices))
