"""What happens between optimiser steps: the history, validation, saving, and stopping on a signal."""

import csv
import io
import math
import signal
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer
from torch import Tensor

from videosegmenter.errors import UserError
from videosegmenter.files import write_text
from videosegmenter.inference import ranks
from videosegmenter.inference.checkpoint import save_tensors
from videosegmenter.progress import Advance, say
from videosegmenter.training.job import Job
from videosegmenter.training.module import SegmentationTask, learning_rate
from videosegmenter.training.store import Run


@dataclass
class History:
    """The rows of `history.csv`. They are saved with the weights, so a resumed run repeats none."""

    rows: list[dict[str, float]] = field(default_factory=list)
    pending: dict[str, list[float]] = field(default_factory=dict)  # the loss terms of the steps since the last row
    seconds: float = 0.0

    def write(self, run: Run) -> None:
        """Rewrite the file."""
        text = io.StringIO()
        columns = dict.fromkeys(["step", "epoch", "lr", "loss", *(key for row in self.rows for key in row)])
        writer = csv.DictWriter(text, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(self.rows)
        write_text(run.history_file, text.getvalue())


class Supervisor(Callback):
    """Acts after whole optimiser steps only, so that what it saves is never half updated."""

    def __init__(self, job: Job, run: Run, history: History, validate: Callable[[], float], advance: Advance) -> None:
        self.job, self.run, self.history, self.validate, self.advance = job, run, history, validate, advance
        self.validation_steps = job.config.trainer.validation_steps(job.epoch_steps)
        self.terms: dict[str, list[Tensor]] = defaultdict(list)
        self.signal = 0
        self.began = time.monotonic() - history.seconds
        self.saved = self.written = time.monotonic()

    def on_train_start(self, trainer: Trainer, task: Any) -> None:
        """Take over both signals: on SIGTERM, Lightning would save nothing and exit 0."""
        self.handlers = {number: signal.signal(number, self._note_signal) for number in (signal.SIGTERM, signal.SIGINT)}

    def _note_signal(self, number: int, _: Any) -> None:
        self.signal = self.signal or number
        if number == signal.SIGINT:
            signal.signal(number, signal.SIG_DFL)  # a second Ctrl-C does not wait

    def restore_signals(self) -> None:
        """Give the signals back, however training ended."""
        for number, handler in getattr(self, "handlers", {}).items():
            signal.signal(number, signal.SIG_DFL if number == signal.SIGTERM else handler)

    def on_train_batch_end(self, trainer: Trainer, task: Any, outputs: Any, batch: Any, batch_idx: int) -> None:
        for name, value in outputs.items():
            self.terms[name].append(value * trainer.accumulate_grad_batches if name == "loss" else value)
        if (batch_idx + 1) % trainer.accumulate_grad_batches:
            return
        settings, last = self.job.config.trainer, task.step == task.steps.stop
        validating = bool(self.validation_steps and task.step % self.validation_steps == 0 and not last)
        logging = validating or last or task.step % settings.log_every_n_steps == 0
        self.advance(self._log(task, validating) if logging else None)
        due = time.monotonic() - self.saved >= 60 * settings.checkpoint_minutes
        stop = max(ranks.gather(self.signal))  # between CPUs: it does not wait for a GPU
        self.history.seconds = time.monotonic() - self.began
        if trainer.is_global_zero and (stop or (due and not last)):
            self._save(trainer, task)
        if stop:
            ranks.on_first_rank(
                lambda: say(f"Stopped and saved at step {task.step}. The same command resumes the run.")
            )
            raise SystemExit(128 + stop)

    def _diverged(self, step: int) -> UserError:
        return UserError(
            f"Training in {self.run.folder} diverged by step {step}: the loss or a weight is not finite. "
            "Start a new run with a lower optimizer.lr, or with trainer.gradient_clip_val."
        )

    def _collect_terms(self) -> None:
        """Move the loss terms to the history. This waits for a GPU, so it is not done at every step."""
        for name, values in self.terms.items():
            self.history.pending.setdefault(name, []).extend(torch.stack(values).tolist())
        self.terms.clear()

    def _log(self, task: SegmentationTask, validating: bool) -> str:
        self._collect_terms()
        means = ranks.gather({name: sum(values) / len(values) for name, values in self.history.pending.items()})
        self.history.pending.clear()
        optimizer = self.job.config.optimizer
        row = {
            "step": task.step,
            "epoch": round(task.step / self.job.epoch_steps, 4),
            "lr": learning_rate(optimizer.lr, task.step - 1, task.steps.stop, optimizer),
        } | {name: sum(rank[name] for rank in means) / len(means) for name in means[0]}
        if not math.isfinite(row["loss"]):
            raise self._diverged(task.step)
        if validating:
            row["val_miou"] = self.validate()
        self.history.rows.append(row)
        if ranks.rank() == 0 and time.monotonic() - self.written > max(2, len(self.history.rows) / 200):
            self.history.write(self.run)
            self.written = time.monotonic()
        return f"loss {row['loss']:.3f}" + (f", val mIoU {row['val_miou']:.1f}" if validating else "")

    def check_weights(self, task: SegmentationTask) -> None:
        """Never let broken weights replace good ones."""
        if not all(parameter.isfinite().all() for parameter in task.parameters()):
            raise self._diverged(task.step)

    def _save(self, trainer: Trainer, task: SegmentationTask) -> None:
        self.check_weights(task)
        self._collect_terms()
        state = {
            "step": task.step,
            "weights": task.network.state_dict(),
            "optimizer": trainer.optimizers[0].state_dict(),
            "loss_scale": trainer.precision_plugin.state_dict(),
            "history": vars(self.history),
        }
        save_tensors(state, self.run.resume_file)
        self.history.write(self.run)
        self.saved = time.monotonic()
