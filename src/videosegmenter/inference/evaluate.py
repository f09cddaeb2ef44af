"""Scoring a model on a split, through the same streams that users get."""

from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from videosegmenter.data.index import Frame, Index, require
from videosegmenter.data.results import ResultFiles
from videosegmenter.data.sources import Missing
from videosegmenter.errors import UserError
from videosegmenter.inference import ranks
from videosegmenter.inference.keyframes import MAX_GAP
from videosegmenter.inference.model import Model
from videosegmenter.inference.scoring import Scorer, Scores, combine
from videosegmenter.progress import progress

READ_AHEAD = 4


class Stretch(NamedTuple):
    """Consecutive frames that one stream is given."""

    video: str
    frames: Sequence[Frame]
    has_past: bool  # whether the video has a frame just before these
    following: Frame | None = None  # the next frame, if there is one: TC compares its mask with the last


def stretches(
    index: Index, warmup: int, recurrent: bool = False, wanted: Callable[[Frame], object] = attrgetter("label")
) -> list[Stretch]:
    """List what must be streamed so that each labelled frame gets the mask that it would get in its whole video.

    The exception is a lone labelled frame, which gets `warmup` frames even from a recurrent model. `wanted` can
    pick other frames than the labelled ones.
    """
    found = []
    for video in index.videos:
        for run in video.runs():
            labelled = [i for i, frame in enumerate(run) if wanted(frame)]
            spans: list[list[int]] = []
            for i in labelled:
                start = 0 if recurrent and len(labelled) > 1 else max(i - warmup, 0)
                if spans and start <= spans[-1][1]:
                    spans[-1][1] = i + 1
                else:
                    spans.append([start, i + 1])
            for start, end in spans:
                following = run[end] if end < len(run) and not isinstance(run[end].image, Missing) else None
                found.append(Stretch(video.name, run[start:end], start > 0, following))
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


def _own_stretches(model: Model, index: Index, limit: int | None, fast: bool) -> list[Stretch]:
    """Return this rank's share of the split."""
    check_classes(model.class_names, index, "The model")
    memory, warmup = model.network.memory, model.network.warmup
    if fast:  # a lone frame gets as many keyframes as it would get frames, and lies a whole gap after the last
        warmup = (warmup + 1) * MAX_GAP - 1
    work = stretches(index, warmup, fast or bool(memory and memory.recurrent), index.wanted())[:limit]
    return sorted(work, key=lambda stretch: -len(stretch.frames))[ranks.rank() :: ranks.world_size()]


def evaluate(
    model: Model,
    index: Index,
    limit: int | None = None,
    show: bool = True,
    skip: Collection[str] = (),
    out: Path | None = None,
    **options: Any,
) -> Scores:
    """Score a split, or its first `limit` stretches. Every rank takes whole stretches, and gets the same scores.

    `skip` goes to the `Scorer`, and `options` to `model.stream`. With `out`, the masks are saved there in the
    benchmark's format, and the split needs no labels.
    """
    wanted, has_labels = index.wanted(), bool(index.labelled())
    if not (has_labels or out):
        raise UserError("This split has no labels to score against. Choose another with --split.")
    with_tc, work = has_labels and "tc" not in skip, _own_stretches(model, index, limit, options.get("fast", False))
    clips = [[*each.frames, each.following] if with_tc and each.following else each.frames for each in work]
    frames = [frame for clip in clips for frame in clip]
    scorer, results, pixels = Scorer(index.classes, index.rules, skip), ResultFiles(index), read_ahead(frames)
    with progress("Scoring" if has_labels else "Segmenting", len(frames), show=show and ranks.rank() == 0) as advance:
        for stretch, clip in zip(work, clips, strict=True):
            stream = model.stream(**options)
            scorer.start_run(stretch.video)
            for place, frame in enumerate(clip):
                image, truth = next(pixels)
                if wanted(frame) or (with_tc and place and wanted(clip[place - 1])):
                    mask = stream(image)
                    scorer.add(frame, mask, truth, place > 0 or stretch.has_past, image if with_tc else None)
                    if out and wanted(frame):
                        results.write(out, stretch.video, frame, mask)
                else:
                    stream.observe(image)
                if not wanted(frame):
                    scorer.end_run()
                advance()
            scorer.end_run()
    return combine(ranks.gather(scorer))
