"""How steady masks are from frame to frame: VSPW's video consistency (mVC) and flow-based temporal consistency (TC)."""

import cv2
import numpy as np

from videosegmenter.flow import optical_flow
from videosegmenter.metrics.counts import pair_counts, percent, ratio

WINDOWS = (8, 16)
_OUTSIDE = 255  # no class has this id


class VideoConsistency:
    """Scores the window of frames that ends at each frame of a run, in the memory of four masks."""

    _truth_age: np.ndarray
    _joint_age: np.ndarray
    _one: np.ndarray

    def __init__(self, windows: tuple[int, ...] = WINDOWS) -> None:
        self.windows = windows
        self._frames = 0

    def update(
        self, truth: np.ndarray, prediction: np.ndarray, classes: int, stored: np.ndarray | None = None
    ) -> np.ndarray:
        """Take the next uint8 masks; return (windows, 2) scores, NaN where there is no window or no steady pixel.

        Of the pixels whose truth is steady through the window, column 0 is the share whose prediction is steady too.
        Column 1 is the strict form: the prediction must also be right, and void (ids from `classes` up) is left out.
        The label file's `stored` values, if given, decide where the truth is steady.
        """
        stored = truth if stored is None else stored
        if self._frames:
            # The age of a pixel is the number of frames since it changed. cv2.add stops at 255.
            truth_kept = stored == self._truth
            self._truth_age = cv2.add(self._truth_age, self._one) * truth_kept
            self._joint_age = cv2.add(self._joint_age, self._one) * (truth_kept & (prediction == self._prediction))
        else:
            self._truth_age = self._joint_age = np.zeros_like(truth)
            self._one = np.ones_like(truth)
        self._truth: np.ndarray = stored
        self._prediction: np.ndarray = prediction
        self._frames += 1

        scores = np.full((len(self.windows), 2), np.nan)
        for row, length in enumerate(self.windows):
            if self._frames >= length:
                steady, both = self._truth_age >= length - 1, self._joint_age >= length - 1
                labelled = steady & (truth < classes)
                scores[row] = _share(both, steady), _share(both & labelled & (truth == prediction), labelled)
        return scores


def summarise_windows(videos: np.ndarray, scores: np.ndarray) -> dict[str, float | None]:
    """Average (N, windows, 2) scores: mVC over all windows, and the strict form within each video first."""
    video = np.unique(videos, return_inverse=True)[1]
    means: dict[str, float | None] = {}
    for length, (loose, strict) in zip(WINDOWS, scores.transpose(1, 2, 0), strict=True):
        by_video = ratio(np.bincount(video, np.nan_to_num(strict)), np.bincount(video, ~np.isnan(strict)))
        means |= {f"mvc{length}": percent(loose), f"mvc{length}_strict": percent(by_video)}
    return {key: value for key, value in means.items() if value is not None}


def _share(part: np.ndarray, whole: np.ndarray) -> float:
    count = np.count_nonzero(whole)
    return np.count_nonzero(part) / count if count else np.nan


def warped_confusion(
    frames: tuple[np.ndarray, np.ndarray], predictions: tuple[np.ndarray, np.ndarray], classes: int
) -> np.ndarray:
    """Count the classes of each pixel in one frame against those of the place it moves to in the next.

    TC is the mIoU of the sum of these matrices. Pixels that leave the picture are left out.
    """
    followed = cv2.remap(
        predictions[1],
        np.ascontiguousarray(optical_flow(*frames, detailed=False)),
        None,
        cv2.INTER_NEAREST | cv2.WARP_RELATIVE_MAP,
        borderValue=_OUTSIDE,
    )
    return pair_counts(predictions[0], followed, classes)
