"""Running a plan's cells, each as its own `vseg fit`, so that one failure does not stop the others."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import torch

from videosegmenter.ablation.plan import Cell
from videosegmenter.inference.devices import choose_devices
from videosegmenter.progress import progress, say
from videosegmenter.training.hardware import usable_devices


class Handle(Protocol):
    """A started cell. `subprocess.Popen` is one."""

    def poll(self) -> int | None:
        """Return the exit status, once there is one."""

    def terminate(self) -> None:
        """Ask it to save and stop."""


class Launcher(Protocol):
    """Where cells run."""

    queues: bool  # whether a cell may be started while its baseline is still running

    def start(self, cell: Cell, command: list[str], running: dict[Cell, Handle]) -> Handle | None:
        """Start a cell whose output goes to `cell.log`, or return None if there is no room for it yet."""


def start_logged(
    command: Sequence[str], log: Path, environment: dict[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """Start a command that appends its output to a file."""
    with log.open("ab") as file:
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, env=os.environ | (environment or {})
        )


class ThisMachine:
    """Gives a cell as many free GPUs as it asks for and as divide its batch. On a CPU, `jobs` cells share the cores."""

    queues = False

    def __init__(self, gpus: Sequence[str], jobs: int) -> None:
        self.gpus, self.jobs = gpus, jobs
        self.taken: dict[Cell, list[str]] = {}

    @staticmethod
    def visible_gpus(cell: Cell) -> list[str]:
        """Name the GPUs that the config allows, as `CUDA_VISIBLE_DEVICES` does."""
        trainer = cell.experiment.config.trainer
        devices = choose_devices(trainer.accelerator, trainer.devices if isinstance(trainer.devices, list) else "auto")
        names = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
        return [names[d.index] if names[0] else str(d.index) for d in devices if d.type == "cuda"]

    def start(self, cell: Cell, command: list[str], running: dict[Cell, Handle]) -> Handle | None:
        assert cell.log
        if not self.gpus:
            threads = {"OMP_NUM_THREADS": str(max(torch.get_num_threads() // self.jobs, 1))} if self.jobs > 1 else {}
            return start_logged(command, cell.log, threads) if len(running) < self.jobs else None
        config = cell.experiment.config
        asked = config.trainer.devices
        share = asked if isinstance(asked, int) and asked > 0 else max(len(self.gpus) // self.jobs, 1)
        count = usable_devices(min(share, len(self.gpus)), config.data.batch_size)
        free = [gpu for gpu in self.gpus if not any(gpu in self.taken[other] for other in running)]
        if len(free) < count:
            return None
        self.taken[cell] = free[:count]
        return start_logged(
            [*command, f"--trainer.devices={count}"], cell.log, {"CUDA_VISIBLE_DEVICES": ",".join(free[:count])}
        )


def last_line(log: Path | None) -> str:
    """Return the end of a log."""
    if not (log and log.exists()):
        return ""
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - 2000, 0))
        return file.read().decode(errors="replace").strip().rpartition("\n")[2]


def _conclude(cell: Cell, status: int) -> None:
    assert cell.run
    if status == 0 and cell.run.finished:
        cell.status = "done"
        say(f"done    {cell.name}: mIoU {cell.run.metrics()['miou'] or 0:.2f}")
        return
    cell.status = "failed"
    cell.reason = (
        "killed, perhaps for lack of memory"
        if status == -signal.SIGKILL
        else last_line(cell.log) or f"exit status {status}"
    )
    if "memory" in cell.reason:
        cell.reason += " Try --trainer.gradient_checkpointing true, or a higher --trainer.accumulate_grad_batches."
    say(f"FAILED  {cell.name}: {cell.reason}\n        log: {cell.log}")


def run_plan(
    cells: Sequence[Cell], runs: Path, launcher: Launcher, options: Sequence[str], changed: Callable[[], None]
) -> int:
    """Run the planned cells, and call `changed` after each. Return the number of a signal that stopped them, or 0.

    `options` are added to every command.
    """
    waiting = [cell for cell in cells if cell.status == "planned"]
    running: dict[Cell, Handle] = {}
    stopped: list[int] = []
    (runs / "logs").mkdir(parents=True, exist_ok=True)
    previous = {
        number: signal.signal(number, lambda n, _: stopped.append(n)) for number in (signal.SIGTERM, signal.SIGINT)
    }
    try:
        with progress("Runs", len(waiting)) as advance:
            while (waiting or running) and not stopped:
                before = len(waiting) + len(running)
                for cell, handle in list(running.items()):
                    if (status := handle.poll()) is not None and not stopped:
                        del running[cell]
                        _conclude(cell, status)
                for cell in [*waiting, *running]:
                    if cell.baseline and cell.baseline.status == "failed":
                        waiting.remove(cell) if cell in waiting else running.pop(cell).terminate()
                        cell.status, cell.log, cell.reason = (
                            "failed",
                            cell.baseline.log,
                            f"its baseline {cell.baseline.name} failed",
                        )
                        say(f"FAILED  {cell.name}: {cell.reason}")
                for cell in list(waiting):
                    if cell.baseline in waiting or (cell.baseline in running and not launcher.queues):
                        continue
                    cell.log = runs / "logs" / f"{cell.name}.log"
                    command = [
                        sys.executable,
                        "-m",
                        "videosegmenter",
                        "fit",
                        *cell.arguments(),
                        f"--runs={runs}",
                        *options,
                    ]
                    if started := launcher.start(cell, command, running):
                        waiting.remove(cell)
                        running[cell] = started
                        say(f"started {cell.name}")
                    else:
                        cell.log = None
                ended = before - len(waiting) - len(running)
                advance(" | ".join(last_line(cell.log)[:60] for cell in list(running)[:2]), ended)
                changed() if ended else time.sleep(0.1)
    finally:
        for handle in running.values():
            handle.terminate()
        for number, handler in previous.items():
            signal.signal(number, handler)
        while any(handle.poll() is None for handle in running.values()):  # they finish a step, and save
            time.sleep(0.1)
    return stopped[0] if stopped else 0
