"""Weights & Biases. It follows the run folder from outside the ranks, so a trial is one run on any number of GPUs."""

import csv
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from videosegmenter.data.labels import VOID
from videosegmenter.errors import UserError
from videosegmenter.inference import ranks
from videosegmenter.training.job import Job
from videosegmenter.training.layers import flatten
from videosegmenter.training.store import Run

POLL_SECONDS = 5


def _results(job: Job, run: Run) -> dict[str, Any]:
    """Collect the final scores, the per-class table and the overlays."""
    import wandb

    metrics, names = run.metrics(), dict(enumerate(job.train.classes.names)) | {VOID: "void"}
    with np.load(run.filmstrip_file) as strip:
        overlays = [
            wandb.Image(
                frame,
                caption=str(name),
                masks={
                    key: {"mask_data": ids, "class_labels": names}
                    for key, ids in (("prediction", mask), ("truth", truth))
                },
            )
            for frame, mask, truth, name in zip(
                *(strip[key] for key in ("frames", "masks", "truth", "names")), strict=True
            )
        ]
    scores = {f"val/{key}": value for key, value in metrics.items() if isinstance(value, int | float)}
    table = wandb.Table(columns=["class", "iou"], data=[list(row) for row in metrics["iou"].items()])
    return scores | {"val/iou": table, "val/overlays": overlays}


@contextmanager
def tracked(job: Job, run: Run) -> Iterator[None]:
    """Report the run while the block finishes it, if the config asks for that or an agent started the command."""
    settings = job.config.wandb
    if ranks.rank() or settings.mode == "disabled" or not (settings.mode or "WANDB_SWEEP_ID" in os.environ):
        yield
        return
    import wandb

    config = flatten(job.config.recipe()) | {"variant": job.experiment.variant, "key": job.key}
    try:
        tracker = wandb.init(dir=run.folder, name=run.folder.name, config=config, **settings.model_dump())
    except wandb.Error as error:
        raise UserError(f"W&B could not start: {error} Run `wandb login`, or pass --wandb.mode offline.") from error
    sent, over = 0, threading.Event()

    def send_history() -> None:
        nonlocal sent
        lines = run.history_file.read_text().splitlines() if run.history_file.exists() else []
        for row in csv.DictReader(lines):
            if (step := int(row.pop("step"))) > sent:
                values = {
                    key.replace("val_", "val/") if "val_" in key else f"train/{key}": float(v)
                    for key, v in row.items()
                    if v
                }
                tracker.log(values, step=step)
                sent = step

    def follow() -> None:
        while not over.wait(POLL_SECONDS):
            send_history()

    follower, failed = threading.Thread(target=follow, daemon=True), True
    follower.start()
    try:
        yield
        failed = False
    finally:
        over.set()
        follower.join()
        send_history()
        if not failed:
            tracker.log(_results(job, run))
        tracker.finish(exit_code=int(failed))
