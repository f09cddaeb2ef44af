"""A few consecutive frames with their truth and a model's masks, small enough to keep in every run folder."""

import time

import numpy as np

from videosegmenter.data.index import Index
from videosegmenter.data.labels import VOID
from videosegmenter.data.resize import resize, resize_mask
from videosegmenter.data.sources import Missing
from videosegmenter.inference.model import Model

LENGTH = 8
WIDTH = 384


def filmstrip(model: Model, index: Index) -> tuple[dict[str, np.ndarray], float]:
    """Segment the frames up to the middle label of the longest run, which are the same for every model.

    Return `frames` (T, H, W, 3), `truth` and `masks` (T, H, W) and `names`, and the median seconds to a frame.
    """
    run = max((run for video in index.videos for run in video.runs() if any(frame.label for frame in run)), key=len)
    labelled = [i for i, frame in enumerate(run) if frame.label]
    end = labelled[len(labelled) // 2] + 1
    first = max(
        [end - LENGTH - model.network.warmup, 0, *(i + 1 for i in range(end) if isinstance(run[i].image, Missing))]
    )
    stream, rows, seconds = model.stream(), [], []
    for place in range(first, end):
        image, truth = run[place].read()
        if place < end - LENGTH:
            stream.observe(image)
            continue
        started = time.perf_counter()
        mask = stream(image)
        seconds.append(time.perf_counter() - started)
        width = min(WIDTH, mask.shape[1])
        size = max(round(mask.shape[0] * width / mask.shape[1]), 1), width
        truth = np.full_like(mask, VOID) if truth is None else truth
        rows.append((resize(image, *size), resize_mask(truth, *size), resize_mask(mask, *size), run[place].name))
    columns = map(np.array, zip(*rows, strict=True))
    return dict(zip(("frames", "truth", "masks", "names"), columns, strict=True)), float(np.median(seconds))
