import cv2
import numpy as np
import pytest

from videosegmenter.metrics.contours import outline
from videosegmenter.metrics.davis import boundary_accuracy, region_similarity, statistics
from videosegmenter.metrics.instability import _cheapest_path, instability, shape_contexts


def blobs(rng, size, coarse):
    return cv2.resize(rng.normal(size=(coarse, coarse)), size, interpolation=cv2.INTER_CUBIC) > rng.uniform(-1, 1.5)


@pytest.mark.parametrize("seed", range(30))
def test_j_and_f_equal_vos_benchmark(seed):
    evaluator = pytest.importorskip("vos_benchmark.evaluator").Evaluator()
    rng = np.random.default_rng(seed)
    size = tuple(rng.integers(20, 400, 2).tolist())
    truth = blobs(rng, size, 6)
    truth[tuple(rng.integers(0, 20, 2))] = True
    near, far = np.roll(truth, rng.integers(-5, 6, 2), (0, 1)), blobs(rng, size, 15)
    empty, full = np.zeros_like(truth), np.ones_like(truth)
    pairs = [(truth, near), (truth, far), (truth, empty), (empty, far), (empty, empty), (full, full), (truth, full)]
    for true, predicted in pairs:
        evaluator.feed_frame(predicted.astype(np.uint8), true.astype(np.uint8))
    assert [region_similarity(*pair) for pair in pairs] == pytest.approx(evaluator.object_iou[1], abs=1e-12)
    assert [boundary_accuracy(*pair) for pair in pairs] == pytest.approx(evaluator.boundary_f[1], abs=1e-12)


def test_statistics_by_hand():
    # Seven frames: the quarters' edges 0, 1.5, 3, 4.5, 6 round to 0, 2, 3, 5, 6. Exactly 0.5 is not recalled.
    scores = statistics(np.array([1.0, 0.9, 0.8, 0.5, 0.6, 0.3, 0.1]))
    assert scores == pytest.approx({"mean": 60, "recall": 400 / 7, "decay": 90 - 20})


def test_decay_of_a_sequence_longer_than_256_frames():
    assert statistics(np.linspace(1, 0, 1001))["decay"] == pytest.approx(75)


def test_outline_follows_pixel_edges_of_the_shape_with_most_corners():
    mask = np.zeros((60, 60), bool)
    mask[30:, 20:] = True  # larger, but only four corners
    mask[2:14, 2:8] = mask[8:14, 2:14] = True
    points = outline(mask)
    assert {(2, 2), (2, 8), (8, 8), (8, 14), (14, 14), (14, 2)} <= {tuple(point) for point in points.tolist()}
    assert points.max() == 14
    assert np.hypot(*np.diff(points, axis=0).T).max() == 3


def test_an_empty_mask_or_a_lone_pixel_has_no_shape():
    mask = np.zeros((9, 9), bool)
    assert shape_contexts(mask) is None
    mask[4, 4] = True
    assert shape_contexts(mask) is None


def test_moving_costs_nothing_and_changing_shape_does():
    wide = np.zeros((90, 90), bool)
    wide[10:30, 10:70] = True
    assert instability(shape_contexts(np.roll(wide, (17, 9), (0, 1))), shape_contexts(wide)) < 1e-5
    assert instability(shape_contexts(wide.T.copy()), shape_contexts(wide)) > 1.5


@pytest.mark.parametrize("seed", range(5))
def test_noise_with_many_crossings_has_an_outline(seed):
    mask = np.random.default_rng(seed).random((40, 50)) < 0.5
    assert np.allclose(shape_contexts(mask).sum(axis=1), 1)


@pytest.mark.parametrize("seed", range(10))
def test_cheapest_path_equals_the_plain_recurrence(seed):
    rng = np.random.default_rng(seed)
    costs = rng.random(rng.integers(1, 15, 2))
    best = {(-1, -1): 0.0}
    for row, column in np.ndindex(costs.shape):
        steps = (row - 1, column), (row, column - 1), (row - 1, column - 1)
        best[row, column] = costs[row, column] + min(best.get(step, np.inf) for step in steps)
    assert costs[tuple(_cheapest_path(costs).T)].sum() == pytest.approx(best[row, column])
