"""Whether a difference is real: a paired bootstrap over seeds and videos."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from videosegmenter.metrics.counts import mean_iou, ratio

RESAMPLES = 1000
BLOCKS = 8  # into which a lone video is cut
PER_FRAME = {"miou": "counts", "mvc8": "mvc8", "j_mean": "j", "f_mean": "f", "t_mean": "t"}
Arrays = Mapping[str, np.ndarray]


class Difference(NamedTuple):
    """A mean difference in points, its 95% interval, and the independent seeds behind it.

    With one seed the interval covers the choice of videos alone. It is NaN if there is nothing to resample.
    """

    value: float
    low: float
    high: float
    seeds: int


def _unit_sums(arrays: Arrays, measure: str) -> np.ndarray:
    """Sum what a measure needs over each video that it counts, or over each block of a lone video: (units, ...)."""
    values, video = arrays[PER_FRAME[measure]], np.unique(arrays["video"], return_inverse=True)[1]
    if measure != "miou":
        counted = ~np.isnan(values)
        values, video = values[counted], np.unique(video[counted], return_inverse=True)[1]
        weight = np.ones(len(values)) if measure == "mvc8" else 1 / np.bincount(video)[video]  # DAVIS weighs videos
        values = np.stack([values * weight, weight], axis=1)
    unit = video if video.any() else np.arange(len(video)) * min(BLOCKS, len(video)) // max(len(video), 1)
    sums = np.zeros((unit.max(initial=0) + 1, *values.shape[1:]))
    np.add.at(sums, unit, values)
    return sums


def _weights(count: int) -> np.ndarray:
    """Say how often each item is drawn (1 + RESAMPLES, count). The first row is the sample itself."""
    drawn = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    return np.vstack([np.ones(count), drawn])


def resampled(arrays: Arrays, measure: str) -> tuple[np.ndarray, int]:
    """Return a run's score and then its scores on resampled videos, and their number. All runs get the same draws."""
    sums = _unit_sums(arrays, measure)
    totals = np.tensordot(_weights(len(sums)), sums, 1)
    return 100 * (mean_iou(totals) if measure == "miou" else ratio(totals[:, 0], totals[:, 1])), len(sums)


def _margin(draws: np.ndarray, count: int) -> float:
    """Turn the spread of resampled means into half a 95% interval.

    Percentiles of a bootstrap over three seeds cover far less than 95%, so this takes its standard error, corrects
    that for the sample's size, and multiplies by Student's t.
    """
    return float(stdtrit(count - 1, 0.975) * np.nanstd(draws) * np.sqrt(count / (count - 1))) if count > 1 else 0.0


def paired_difference(gaps: Sequence[tuple[Hashable, np.ndarray]], units: int) -> Difference:
    """Summarise differences between pairs of `resampled` scores. Pairs under one seed count as one observation."""
    by_seed = defaultdict(list)
    for seed, gap in gaps:
        by_seed[seed].append(gap)
    table = np.array([np.mean(each, axis=0) for each in by_seed.values()])  # (seeds, 1 + RESAMPLES)
    seeds, value = len(table), float(table[:, 0].mean())
    over_seeds, over_videos = _weights(seeds)[1:] @ table[:, 0] / seeds, table[:, 1:].mean(axis=0)
    margin = np.hypot(_margin(over_seeds, seeds), _margin(over_videos, units)) if units > 1 else np.nan
    return Difference(value, value - margin, value + margin, seeds)
