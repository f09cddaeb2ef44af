"""Cells as SLURM jobs, through submitit."""

import signal
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import submitit

from videosegmenter.ablation.plan import Cell
from videosegmenter.ablation.runner import Handle, start_logged
from videosegmenter.errors import UserError
from videosegmenter.training.hardware import usable_devices

NOTICE = 120  # seconds before the time limit at which a job is told to save
DEFAULTS: dict[str, Any] = {"time": 24 * 60, "gpus_per_node": 1}


class Task(submitit.helpers.Checkpointable):
    """One `vseg fit`. At pre-emption or the time limit it saves, and the requeued job resumes it."""

    def __init__(self, command: list[str], log: Path) -> None:
        self.command, self.log = command, log
        self.process: subprocess.Popen[bytes] | None = None

    def __call__(self) -> None:
        notice = signal.signal(signal.SIGUSR2, signal.SIG_IGN)  # inherited: SLURM's notice is for this process alone
        self.process = start_logged(self.command, self.log)
        signal.signal(signal.SIGUSR2, notice)
        while self.process.poll() is None:  # not `wait`, whose lock `checkpoint` would need
            time.sleep(0.2)
        if self.process.returncode == 128 + signal.SIGTERM:
            time.sleep(NOTICE)  # SLURM is stopping the job: leave it to requeue or cancel it, and report no failure
        if self.process.returncode:
            raise subprocess.CalledProcessError(self.process.returncode, self.command)

    def checkpoint(self) -> submitit.helpers.DelayedSubmission:
        """Stop the run at its next step, and name what to run next."""
        deadline = time.monotonic() + NOTICE / 2
        if self.process:
            self.process.terminate()
            while self.process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.2)
        return submitit.helpers.DelayedSubmission(Task(self.command, self.log))


class Submitted:
    """A job in the queue."""

    def __init__(self, job: submitit.Job[None]) -> None:
        self.job, self.cancelled = job, False

    def poll(self) -> int | None:
        if self.cancelled:
            return 1
        return int(self.job.exception() is not None) if self.job.done() else None

    def terminate(self) -> None:
        self.job.cancel(check=False)
        self.cancelled = True


class Cluster:
    """Submits the whole plan at once, each video run to start after its baseline, so that the user can log out.

    The cluster `local` is submitit's stand-in, which runs `jobs` of them here.
    """

    def __init__(self, name: str, runs: Path, settings: Mapping[str, Any], jobs: int) -> None:
        self.name, self.folder, self.jobs = name, runs / "logs" / "submitit", jobs
        self.queues, self.settings = name == "slurm", DEFAULTS | dict(settings)
        try:
            self._executor(dict(self.settings))
        except (RuntimeError, NameError, ValueError) as error:
            raise UserError(
                f"--cluster {name}: {str(error).splitlines()[0]} Check --slurm, and that sbatch is on the PATH."
            ) from error

    def _executor(self, settings: dict[str, Any]) -> submitit.Executor:
        if not self.queues:
            local = submitit.LocalExecutor(self.folder)
            local.update_parameters(timeout_min=settings["time"], signal_delay_s=NOTICE)
            return local
        slurm = submitit.SlurmExecutor(self.folder, max_num_timeout=1000)
        slurm.update_parameters(**{"signal_delay_s": NOTICE, "ntasks_per_node": 1} | settings)
        return slurm

    def start(self, cell: Cell, command: list[str], running: dict[Cell, Handle]) -> Handle | None:
        if not self.queues and len(running) >= self.jobs:
            return None
        assert cell.log
        settings: dict[str, Any] = self.settings | {"job_name": cell.name, "additional_parameters": {"requeue": True}}
        if most := settings.pop("gpus_per_node"):
            gpus = usable_devices(most, cell.experiment.config.data.batch_size)
            settings = {"gpus_per_node": gpus, "cpus_per_task": 8 * gpus} | settings
        if cell.baseline and isinstance(first := running.get(cell.baseline), Submitted):
            settings["dependency"] = f"afterok:{first.job.job_id}"
            settings["additional_parameters"]["kill-on-invalid-dep"] = "yes"
        try:
            return Submitted(self._executor(settings).submit(Task(command, cell.log)))
        except submitit.core.utils.FailedJobError as error:
            raise UserError(f"SLURM refused {cell.name}: {' '.join(str(error).split())} Check --slurm.") from error
