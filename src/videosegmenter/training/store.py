"""Run folders: what they hold, and how they are found and locked."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel

from videosegmenter.errors import UserError
from videosegmenter.files import write_json
from videosegmenter.inference.checkpoint import FILE_NAME, FORMAT_VERSION, check_version
from videosegmenter.progress import say


class Record(BaseModel):
    """`run.json`: what a run is, beyond its config."""

    format_version: int = FORMAT_VERSION
    key: str  # of the recipe, the data and the starting point
    experiment: str
    variant: str | None = None
    recipe: dict[str, Any]
    data: dict[str, str]  # fingerprints of the splits
    code: str  # fingerprint of the model's code
    baseline_key: str | None = None
    baseline_weights: str | None = None
    init_weights: str | None = None  # of the run that was fine-tuned
    # Known once the run is finished:
    weights: str | None = None
    steps: int | None = None
    parameters: int | None = None
    train_seconds: float | None = None
    seconds_per_frame: float | None = None
    device: str | None = None


@dataclass(frozen=True)
class Run:
    """One run folder."""

    folder: Path

    @classmethod
    def of(cls, run: str | Path) -> Self:
        """Return the folder that is, or that holds, `run`."""
        path = Path(run).expanduser()
        return cls(path.parent if path.is_file() else path)

    @property
    def config_file(self) -> Path:
        return self.folder / "config.yaml"

    @property
    def record_file(self) -> Path:
        return self.folder / "run.json"

    @property
    def checkpoint_file(self) -> Path:
        return self.folder / FILE_NAME

    @property
    def resume_file(self) -> Path:
        """Weights and optimiser state, until the run is finished."""
        return self.folder / "resume.ckpt"

    @property
    def history_file(self) -> Path:
        return self.folder / "history.csv"

    @property
    def metrics_file(self) -> Path:
        """Written last, so that it marks a finished run."""
        return self.folder / "metrics.json"

    @property
    def counts_file(self) -> Path:
        """The `arrays` of the run's `Scores`."""
        return self.folder / "counts.npz"

    @property
    def filmstrip_file(self) -> Path:
        return self.folder / "filmstrip.npz"

    @property
    def finished(self) -> bool:
        return self.metrics_file.exists() and self.checkpoint_file.exists()

    @property
    def has_weights(self) -> bool:
        """Whether anything would be lost if the folder were used for another run."""
        return self.checkpoint_file.exists() or self.resume_file.exists()

    def metrics(self) -> dict[str, Any]:
        """Read the final scores."""
        try:
            return json.loads(self.metrics_file.read_bytes())
        except ValueError as error:
            raise UserError(
                f"{self.metrics_file} is damaged. Delete it, and repeat the run's command to score it again."
            ) from error

    def record(self) -> Record | None:
        """Read `run.json`, if there is one."""
        if not self.record_file.exists():
            return None
        try:
            content = json.loads(self.record_file.read_bytes())
            check_version(content["format_version"], self.record_file)
            return Record.model_validate(content)
        except UserError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{self.record_file} is damaged. Restore it, or move its folder away.") from error

    def write_record(self, record: Record) -> None:
        write_json(self.record_file, record.model_dump(mode="json"))

    @contextmanager
    def locked(self, wait: bool) -> Iterator[None]:
        """Keep other commands out of the folder. The lock dies with its process."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if not wait:
                raise UserError(
                    f"Another command is working on {self.folder}. Wait for it, or choose another --out."
                ) from None
            say(f"Waiting for the command that is working on {self.folder}")
            lock.acquire(poll_interval=1)
        try:
            for partial in self.folder.glob(".partial-*"):  # left by a killed process
                partial.unlink()
            yield
        finally:
            lock.release()

    def set_aside(self) -> None:
        """Move the contents to a hidden folder beside this one, where nothing looks for runs."""
        attic = self.folder.parent / ".replaced" / f"{self.folder.name}-{time.time_ns()}"
        attic.mkdir(parents=True)
        for path in sorted(self.folder.iterdir(), key=lambda path: path == self.record_file):  # the record goes last
            if path.name != ".lock":
                path.rename(attic / path.name)
        say(f"Moved the earlier {self.folder.name} to {attic}")


def find_run(runs: Path, key: str, name: str) -> Run:
    """Return the run in `runs` that has this key, whatever its folder is called, or else the place for it."""
    found = []
    for path in sorted(runs.glob("[!.]*/run.json")):
        if key.encode() in path.read_bytes() and (record := Run(path.parent).record()) and record.key == key:
            found.append(Run(path.parent))
    return max(found, key=lambda run: run.finished, default=Run(runs / f"{name}-{key[:8]}"))
