"""Scoring a model on a split, through the same streams that users get."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from videosegmenter.data.index import Frame, Index, require
from videosegmenter.errors import UserError
from videosegmenter.inference import ranks
from videosegmenter.inference.model import Model
from videosegmenter.inference.scoring import Scorer, Scores, combine
from videosegmenter.progress import progress

READ_AHEAD = 4


class Stretch(NamedTuple):
    """Consecutive frames that one stream is given."""

    video: str
    frames: Sequence[Frame]
    has_past: bool  # whether the video has a frame just before these


def stretches(index: Index, warmup: int, recurrent: bool = False) -> list[Stretch]:
    """List what must be streamed so that each labelled frame gets the mask that it would get in its whole video.

    The exception is a lone labelled frame, which gets `warmup` frames even from a recurrent model.
    """
    found = []
    for video in index.videos:
        for run in video.runs():
            labelled = [i for i, frame in enumerate(run) if frame.label]
            spans: list[list[int]] = []
            for i in labelled:
                start = 0 if recurrent and len(labelled) > 1 else max(i - warmup, 0)
                if spans and start <= spans[-1][1]:
                    spans[-1][1] = i + 1
                else:
                    spans.append([start, i + 1])
            found += [Stretch(video.name, run[start:end], start > 0) for start, end in spans]
    for stretch in found:
        require(stretch.frames)
    return found


def read_ahead(frames: Sequence[Frame]) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Decode a few frames in threads while the caller works on the last."""
    with ThreadPoolExecutor(2) as pool:
        pending: deque[Future[tuple[np.ndarray, np.ndarray | None]]] = deque()
        for frame in frames:
            pending.append(pool.submit(frame.read))
            if len(pending) > READ_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def check_classes(names: Sequence[str], index: Index, what: str) -> None:
    """Refuse a model of other classes than the data's."""
    if tuple(names) != index.classes.names:
        ours, theirs = (f"{len(each)} ({', '.join(each[:4])}, ...)" for each in (names, index.classes.names))
        raise UserError(
            f"{what} has other classes than the data: {ours} against {theirs}. "
            "Use the data that it was trained on, or fine-tune it with `vseg fit --init`."
        )


def evaluate(model: Model, index: Index, limit: int | None = None, show: bool = True, **options: Any) -> Scores:
    """Score a split, or its first `limit` stretches. Every rank takes whole stretches, and gets the same scores.

    `options` go to `model.stream`.
    """
    check_classes(model.class_names, index, "The model")
    memory = model.network.memory
    work = stretches(index, model.network.warmup, bool(memory and memory.recurrent))[:limit]
    if not work:
        raise UserError("This split has no labels to score against. Choose another with --split.")
    work = sorted(work, key=lambda stretch: -len(stretch.frames))[ranks.rank() :: ranks.world_size()]
    frames = [frame for stretch in work for frame in stretch.frames]
    scorer, pixels = Scorer(index.classes), read_ahead(frames)
    with progress("Scoring", len(frames), show=show and ranks.rank() == 0) as advance:
        for stretch in work:
            stream = model.stream(**options)
            scorer.start_run(stretch.video)
            for place, frame in enumerate(stretch.frames):
                image, truth = next(pixels)
                if truth is None:
                    stream.observe(image)
                else:
                    scorer.add(frame, stream(image), truth, had_history=place > 0 or stretch.has_past)
                advance()
    return combine(ranks.gather(scorer))
