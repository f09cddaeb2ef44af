"""Scoring masks that any method has saved."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2

from videosegmenter.cores import usable_cores
from videosegmenter.data.index import Frame, Index, check_size
from videosegmenter.data.results import ResultFiles, find_results
from videosegmenter.data.sources import File, Missing
from videosegmenter.errors import UserError
from videosegmenter.inference.scoring import Scorer, Scores, combine
from videosegmenter.progress import progress, say

FRAMES_TO_A_WORKER = 40  # fewer are scored before another process has started
SUSPECT_SHARE = 0.1  # of labelled pixels predicted as no class


class _Run(NamedTuple):
    """Consecutive frames with their predictions."""

    video: str
    frames: Sequence[tuple[Frame, File]]


def _runs(index: Index, folder: Path) -> Iterator[_Run]:
    """Take each frame that is scored, and the frame after it if that has a prediction too, for TC."""
    files, wanted = find_results(folder, index), index.wanted()
    for video in index.videos:
        for run in video.runs():
            frames: list[tuple[Frame, File]] = []
            for frame in run:
                if (file := files.get((video.name, frame.number))) and (frames or wanted(frame)):
                    frames.append((frame, file))
                if frames and (not wanted(frame) or frame is run[-1]):
                    yield _Run(video.name, frames)
                    frames = []


def _score_run(index: Index, skip: Collection[str], run: _Run) -> Scorer:
    scorer, results = Scorer(index.classes, index.rules, skip), ResultFiles(index)
    scorer.start_run(run.video)
    for frame, file in run.frames:
        if "tc" in skip or len(run.frames) == 1 or isinstance(frame.image, Missing):
            image, truth = None, frame.label.read() if frame.label else None
        else:
            image, truth = frame.read()
        prediction = results.read(file)
        for pixels, source in ((truth, frame.label), (image, frame.image)):
            if pixels is not None:
                check_size(file, prediction, source, pixels)
        scorer.add(frame, prediction, truth, image=image)
    scorer.end_run()
    return scorer


def score(index: Index, folder: Path, skip: Collection[str] = (), workers: int | None = None) -> Scores:
    """Score the masks in `folder`, by default on as many cores as are useful. Only TC needs the images."""
    runs = sorted(_runs(index, folder), key=lambda run: -len(run.frames))
    cores = usable_cores()
    workers = min(workers or min(cores, sum(len(run.frames) for run in runs) // FRAMES_TO_A_WORKER), len(runs))
    work, total = partial(_score_run, replace(index, videos=()), skip), Scorer(index.classes, index.rules, skip)
    with ExitStack() as stack:
        scorers: Iterator[Scorer] = map(work, runs)
        if workers > 1:
            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            cv2.setNumThreads(0)  # its threads would not survive a fork
            pool = ProcessPoolExecutor(workers, initializer=cv2.setNumThreads, initargs=(0,))
            stack.callback(pool.shutdown, cancel_futures=True)
            scorers = pool.map(work, runs)
        advance = stack.enter_context(progress("Scoring", len(runs)))
        for scorer in scorers:
            total.merge(scorer)
            advance()
    if not (total.rows or total.pairs):
        raise UserError("This split has no labels, and no consecutive images for TC. Choose another with --split.")
    if (unclassified := total.confusion[:, -1].sum()) > SUSPECT_SHARE * total.confusion.sum():
        share = unclassified / total.confusion.sum()
        say(f"{share:.0%} of the labelled pixels are predicted as an ignored value. Are the ids the benchmark's own?")
    scores = combine([total])
    del scores.metrics["frames_with_history"]  # only the method knows what it looked at
    return scores
