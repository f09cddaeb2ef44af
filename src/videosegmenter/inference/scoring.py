"""Scores of a split, gathered from its masks. Nothing here needs a model, or PyTorch."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from videosegmenter import flow
from videosegmenter.data.index import Classes, Frame
from videosegmenter.data.labels import VOID, IdMask, InstanceMask, mask_values
from videosegmenter.data.rules import Rules
from videosegmenter.metrics.consistency import VideoConsistency, summarise_windows, warped_confusion
from videosegmenter.metrics.counts import class_counts, mean_iou, overlap_scores, pair_counts, percent
from videosegmenter.metrics.davis import UNSCORED, ObjectScores, summarise_objects
from videosegmenter.metrics.instances import category_scores, instance_confusion, instance_scores


@dataclass
class Scores:
    """A split's scores, and the counts behind them.

    `arrays` has `confusion` (K, K), and for each labelled frame `video`, `number`, `counts` (3, K) and `mvc8`. Where
    objects are scored it has `j`, `f` and `t` too. These four run from 0 to 1, and are NaN where they do not count.
    """

    metrics: dict[str, Any]  # what `--json` prints
    arrays: dict[str, np.ndarray]


@dataclass(slots=True)
class _Row:
    """All that is kept of one labelled frame."""

    video: str
    number: int
    had_history: bool
    counts: np.ndarray  # (3, K)
    windows: np.ndarray | None = None  # of `VideoConsistency`
    objects: tuple[float, float, float] = UNSCORED  # J, F and T


@dataclass
class _Run:
    """What the next frame is compared with."""

    size: tuple[int, ...] = ()
    image: np.ndarray | None = None
    prediction: np.ndarray | None = None
    consistency: VideoConsistency = field(default_factory=VideoConsistency)
    objects: ObjectScores = field(default_factory=ObjectScores)
    row: _Row | None = None


class Scorer:
    """Takes the masks of consecutive frames, run after run. `skip` may name "iiou", "mvc", "tc" and "t"."""

    def __init__(self, classes: Classes, rules: Rules | None = None, skip: Collection[str] = ()) -> None:
        self.classes, self.rules, self.skip = classes, rules or Rules(), skip
        count = len(classes.names)
        self.confusion = np.zeros((count, count + 1), np.int64)  # the last column counts predictions of no class
        self.instances = np.zeros_like(self.confusion)
        self.warped = np.zeros((3, count), np.int64)
        self.pairs = 0
        self.rows: list[_Row] = []
        self._video, self._run = "", _Run()

    def start_run(self, video: str) -> None:
        """Say that the next mask does not follow the last one."""
        self.end_run()
        self._video = video

    def end_run(self) -> None:
        """Let go of the last frames. Call it before `combine`."""
        if self._run.row and self._run.row.windows is not None:
            self._run.row.windows[:, 0] = np.nan  # VSPW's script leaves out the last window
        if self._run.row:
            self._run.row.objects = UNSCORED  # and DAVIS the last frame
        self._run = _Run()

    def add(
        self,
        frame: Frame,
        prediction: np.ndarray,
        truth: np.ndarray | None,
        had_history: bool = False,
        image: np.ndarray | None = None,
    ) -> None:
        """Score the next frame. With its `image`, and the last one's, the pair counts towards TC."""
        if prediction.shape != self._run.size:
            self.end_run()
        if image is not None and self._run.image is not None and self._run.prediction is not None:
            pair = warped_confusion((self._run.image, image), (self._run.prediction, prediction), len(self.confusion))
            self.warped += class_counts(pair)
            self.pairs += 1
        if truth is None:
            self.end_run()
        else:
            self._run.row = self._score(frame, prediction, truth, had_history)
            self.rows.append(self._run.row)
        self._run.size, self._run.prediction = prediction.shape, prediction
        self._run.image = None if "tc" in self.skip else image

    def merge(self, other: "Scorer") -> None:
        """Take in the scores of other runs."""
        self.confusion += other.confusion
        self.instances += other.instances
        self.warped += other.warped
        self.pairs += other.pairs
        self.rows += other.rows

    def _score(self, frame: Frame, prediction: np.ndarray, truth: np.ndarray, had_history: bool) -> _Row:
        count, label = len(self.confusion), frame.label
        confusion = pair_counts(truth, prediction, VOID + 1)[:count, [*range(count), VOID]]
        self.confusion += confusion
        row = _Row(self._video, frame.number, had_history, class_counts(confusion).astype(np.int32))
        if isinstance(label, InstanceMask) and "iiou" not in self.skip:
            self.instances += instance_confusion(label.read_instances(truth), truth, prediction, count)
        if "mvc" not in self.skip:
            stored = mask_values(label.source) if self.rules.several_voids and isinstance(label, IdMask) else None
            row.windows = self._run.consistency.update(truth, prediction, count, stored)
        if self.rules.objects:
            row.objects = self._run.objects.update(
                truth == 1, (prediction == 1) & (truth != VOID), "t" not in self.skip
            )
        return row


def combine(scorers: Sequence[Scorer]) -> Scores:
    """Merge the scorers of all processes. The result does not depend on how the runs were shared out."""
    total = Scorer(scorers[0].classes, scorers[0].rules)
    for scorer in scorers:
        total.merge(scorer)
    rows = sorted(total.rows, key=lambda row: (row.video, row.number))
    metrics, arrays = _against_truth(total, rows) if rows else ({}, {})
    if total.pairs:
        metrics |= {"tc": percent(mean_iou(total.warped)), "tc_pairs": total.pairs, "tc_flow": flow.METHOD}
    return Scores(metrics | {"frames": len(rows), "frames_with_history": sum(row.had_history for row in rows)}, arrays)


def _against_truth(total: Scorer, rows: Sequence[_Row]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    names, rules, confusion = total.classes.names, total.rules, total.confusion
    videos, counts = np.array([row.video for row in rows]), np.array([row.counts for row in rows], np.int64)
    if not rules.score_absent_classes:
        counts[:, :, confusion.sum(axis=1) == 0] = 0
    arrays = {"video": videos, "number": np.array([row.number for row in rows]), "counts": counts}
    metrics = overlap_scores(counts.sum(axis=0), names)
    if rules.categories:
        metrics |= category_scores(confusion, rules.categories)
    if total.instances.any():
        metrics |= instance_scores(total.instances, confusion, names, rules.instance_sizes, rules.categories)
    if rows[0].windows is not None:
        windows = np.array([row.windows for row in rows])
        metrics |= summarise_windows(videos, windows)
        arrays["mvc8"] = windows[:, 0, 0]
    if rules.objects:
        objects = np.array([row.objects for row in rows])
        metrics |= summarise_objects(videos, objects, rules.unstable_videos)
        objects[np.isin(videos, list(rules.unstable_videos)), 2] = np.nan
        arrays |= dict(zip("jft", objects.T, strict=True))
    return metrics, arrays | {"confusion": confusion[:, :-1]}
