import cv2
import numpy as np
import pytest

from videosegmenter.metrics.consistency import VideoConsistency, warped_confusion
from videosegmenter.metrics.counts import pair_counts


def window_scores(truth, prediction, length):
    stream = VideoConsistency((length,))
    masks = np.array([truth, prediction], np.uint8)[:, :, None]
    return np.array([stream.update(true, predicted, classes=3)[0] for true, predicted in zip(*masks, strict=True)])


def test_video_consistency_by_hand():
    # Pixels: steady and right, steady but wrong, flickering once, truth changing once, void.
    truth = [[0, 1, 2, 0, 255], [0, 1, 2, 1, 255], [0, 1, 2, 1, 255], [0, 1, 2, 1, 255]]
    prediction = [[0, 2, 1, 1, 0], [0, 2, 2, 1, 0], [0, 2, 2, 1, 0], [0, 2, 2, 1, 0]]
    expected = [[np.nan, np.nan], [np.nan, np.nan], [3 / 4, 1 / 3], [5 / 5, 3 / 4]]
    np.testing.assert_allclose(window_scores(truth, prediction, 3), expected)


def test_video_consistency_equals_stacked_windows_past_255_frames():
    rng = np.random.default_rng(0)
    truth, prediction = (np.cumsum(rng.random((300, 200)) < 0.004, axis=0) % 3 for _ in range(2))
    scores = window_scores(truth, prediction, 16)
    for end in range(16, 301):
        true, predicted = truth[end - 16 : end], prediction[end - 16 : end]
        steady = (true == true[0]).all(axis=0)
        expected = (
            (predicted == predicted[0]).all(axis=0)[steady].mean(),
            (predicted == true).all(axis=0)[steady].mean(),
        )
        assert scores[end - 1] == pytest.approx(expected)


def test_warped_confusion_by_hand():
    """The scene slides 4 pixels right. Columns 92 to 95 leave the picture."""
    texture = np.random.default_rng(0).integers(0, 256, (16, 25, 3), np.uint8)
    scene = cv2.resize(texture, (100, 64), interpolation=cv2.INTER_CUBIC)
    frames = scene[:, 4:].copy(), scene[:, :-4].copy()
    first, following, lagging = (np.tile((np.arange(96) < edge).astype(np.uint8), (64, 1)) for edge in (40, 44, 40))
    assert warped_confusion(frames, (first, following), 2).tolist() == [[52 * 64, 0], [0, 40 * 64]]
    assert warped_confusion(frames, (first, lagging), 2).tolist() == [[52 * 64, 0], [4 * 64, 36 * 64]]


def test_counts_stay_exact_beyond_float32():
    ids = np.zeros((4097, 4099), np.uint8)
    assert pair_counts(ids, ids, 2).tolist() == [[4097 * 4099, 0], [0, 0]]
