import layouts
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from tiny import tiny_checkpoint

from videosegmenter.data.index import load_index
from videosegmenter.data.resize import resize
from videosegmenter.inference import masks, windows
from videosegmenter.inference.evaluate import evaluate
from videosegmenter.inference.model import Model
from videosegmenter.metrics.confusion import Confusion

FRAMES = [image for image, _ in layouts.footage(0, 6)]


def model(**settings):
    checkpoint = tiny_checkpoint(**settings)
    return Model(checkpoint.network(), checkpoint.spec)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 200))
def test_windows_cover_every_pixel_and_stay_inside(stride, extra, beyond):
    window = stride + extra - 1
    starts = windows.window_starts(window + beyond, window, stride)
    assert {start + i for start in starts for i in range(window)} == set(range(window + beyond))


@torch.no_grad()
def windowed_by_hand(network, frames, size, flip=False):
    """Run each window's own clip through the network, average the logits, and return the last frame's probabilities."""
    clip = torch.from_numpy(np.stack([resize(frame, *size) for frame in frames])).permute(0, 3, 1, 2)[None]
    clip = clip.flip(-1) if flip else clip
    total, count = torch.zeros(5, *size), torch.zeros(size)
    for y in sorted({*range(0, size[0] - 32, 24), size[0] - 32}):
        for x in sorted({*range(0, size[1] - 32, 24), size[1] - 32}):
            total[:, y : y + 32, x : x + 32] += network(clip[..., y : y + 32, x : x + 32])[0, -1]
            count[y : y + 32, x : x + 32] += 1
    logits = F.interpolate((total / count)[None], frames[0].shape[:2], mode="bilinear")[0]
    return (logits.flip(-1) if flip else logits).softmax(0).permute(1, 2, 0).numpy()


@pytest.mark.parametrize("together", [1, 4, 99])
def test_each_window_has_its_own_past_whatever_the_batch_size(monkeypatch, together):
    monkeypatch.setitem(windows.BATCH_PIXELS, "cpu", together * 32 * 32)
    video = model(temporal="videosegmenter")
    stream = video.stream()
    for frame in FRAMES[:-1]:
        stream.observe(frame)
    np.testing.assert_allclose(
        stream.probabilities(FRAMES[-1]), windowed_by_hand(video.network, FRAMES, (48, 72)), atol=1e-5
    )


def test_multi_scale_averages_the_probabilities_of_twelve_views():
    frame = model()
    sizes = [(32, 48), (36, 54), (48, 72), (60, 90), (72, 108), (84, 126)]  # half of 48 is below the window
    views = [windowed_by_hand(frame.network, FRAMES[:1], size, flip) for size in sizes for flip in (False, True)]
    np.testing.assert_allclose(frame.stream(multi_scale=True).probabilities(FRAMES[0]), np.mean(views, 0), atol=1e-5)


def test_a_large_mask_is_the_same_when_its_classes_are_resized_a_few_at_a_time(monkeypatch):
    expected = model().probabilities(FRAMES[0]).argmax(-1)
    monkeypatch.setattr(masks, "_MOST_VALUES", 500)
    assert (model().segment(FRAMES[0]) == expected).all()


def test_confusion_on_a_case_worked_by_hand():
    metric = Confusion(["a", "b", "c", "d"])
    for prediction, truth in (([0, 0, 0, 0, 3], [0, 0, 0, 0, 255]), ([1, 1, 1, 2], [0, 1, 1, 1])):
        metric.update(torch.tensor(prediction, dtype=torch.uint8), torch.tensor(truth, dtype=torch.uint8))
    scores = metric.compute()
    assert scores["iou"] == {"a": 80, "b": 50, "c": 0, "d": None}
    assert [scores[key] for key in ("miou", "macc", "pixel_accuracy")] == pytest.approx([130 / 3, 220 / 3, 75])


@given(st.integers(1, 255), st.integers(1, 7))
def test_confusion_does_not_depend_on_the_batch_size(classes, batch):
    rng = np.random.default_rng(classes)
    prediction, truth = rng.integers(0, classes, (2, 7, 9, 9), dtype=np.uint8)
    truth[rng.random(truth.shape) < 0.2] = 255
    metric, expected = Confusion([str(i) for i in range(classes)]), np.zeros((classes, classes), int)
    for pair in zip(torch.from_numpy(prediction).split(batch), torch.from_numpy(truth).split(batch), strict=True):
        metric.update(*pair)
    np.add.at(expected, (truth[truth != 255], prediction[truth != 255]), 1)
    assert (metric.matrix.numpy() == expected).all()


def test_a_lone_labelled_frame_is_scored_as_in_its_whole_video(tmp_path):
    index = load_index("cityscapes", layouts.cityscapes(tmp_path), "val")
    checkpoint = tiny_checkpoint(classes=index.classes, temporal="videosegmenter")
    video, expected = Model(checkpoint.network(), checkpoint.spec), np.zeros((19, 19), int)
    for each in index.videos:
        stream = video.stream()
        mask, truth = [stream(frame.read()[0]) for frame in each.frames[10:20]][-1], each.frames[19].read()[1]
        np.add.at(expected, (truth[truth != 255], mask[truth != 255]), 1)
    scores = evaluate(video, index)
    assert (scores.arrays["confusion"] == expected).all()
    assert (scores.metrics["frames"], scores.metrics["frames_with_history"]) == (3, 3)


@given(st.tuples(*[st.integers(1, 40)] * 2), st.tuples(*[st.integers(1, 200)] * 2), st.integers(0, 99))
def test_mixing_near_edges_alone_gives_the_best_class_of_the_whole_resized_map(cells, size, seed):
    coarse = torch.randn(1, 6, 4, 4, generator=torch.Generator().manual_seed(seed), dtype=torch.float64)
    scores = F.interpolate(coarse, cells, mode="bicubic")
    expected = F.interpolate(scores, size, mode="bilinear")[0].argmax(dim=0)
    np.testing.assert_array_equal(masks.best_class(scores, size), expected)
