"""Streams in Python: their state, scene cuts and keyframes."""

import cv2
import numpy as np
import pytest
from layouts import save
from numpy.testing import assert_array_equal
from PIL import Image
from tiny import tiny_checkpoint

import videosegmenter
from videosegmenter.benchmark.subjects import picture
from videosegmenter.data.index import load_index
from videosegmenter.inference.cuts import is_cut, thumbnail
from videosegmenter.inference.keyframes import MAX_GAP
from videosegmenter.inference.model import Model


def pan(count, seed=0, step=2):
    scene = cv2.resize(picture(48, 160, seed), None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    scene = cv2.normalize(scene, None, 0, 255, cv2.NORM_MINMAX)
    return [scene[:, step * t : step * t + 128].copy() for t in range(count)]


@pytest.fixture
def model(any_checkpoint):
    return videosegmenter.load(any_checkpoint)


def keyframes(model, frames):
    """Return the numbers of the frames that reach the encoder in a fast stream."""
    stream, seen = model.stream(fast=True), set()
    hook = model.network.encoder.register_forward_hook(lambda *_: seen.add(stream.history))
    found = []
    for number, frame in enumerate(frames):
        seen.clear()
        stream(frame)
        found += [number] * bool(seen)
    hook.remove()
    return found


@pytest.mark.parametrize("fast", [False, True])
def test_streams_share_a_model_and_keep_no_array_of_the_callers(model, fast):
    videos, buffer = [pan(7, seed) for seed in (0, 1)], np.zeros((96, 128, 3), np.uint8)
    expected = [list(map(model.stream(fast=fast), video)) for video in videos]
    streams = [model.stream(fast=fast) for _ in videos]
    for t in range(7):
        for stream, video, masks in zip(streams, videos, expected, strict=True):
            buffer[:] = video[t]
            mask = stream(buffer)
            assert_array_equal(mask, masks[t])
            mask[:] = 0


@pytest.mark.parametrize("fast", [False, True])
def test_probabilities_and_observing_agree_with_masks(model, fast):
    frames = pan(8)
    masks, stream = list(map(model.stream(fast=fast), frames)), model.stream(fast=fast)
    for t, frame in enumerate(frames):
        if t in (0, 3, MAX_GAP):
            stream.observe(frame)
        else:
            probabilities = stream.probabilities(frame)
            np.testing.assert_allclose(probabilities.sum(axis=2), 1, atol=1e-5)
            assert_array_equal(probabilities.argmax(axis=2), masks[t])


@pytest.mark.parametrize("fast", [False, True])
def test_a_cut_or_a_new_size_starts_afresh(model, fast):
    stream = model.stream(fast=fast)
    for first, *later in (pan(3), pan(3, seed=1), [frame[:80] for frame in pan(3, seed=1)]):
        assert_array_equal(stream(first), model.segment(first))
        for frame in later:
            stream(frame)


def test_keyframes_have_a_bounded_gap_and_a_new_object_forces_one(model):
    frames = pan(2 * MAX_GAP + 1)
    assert keyframes(model, frames) == [0, MAX_GAP, 2 * MAX_GAP]
    for frame in frames[2:]:
        frame[40:50, 60:70] = 255, 0, 255
    assert keyframes(model, frames[:4]) == [0, 2]


def test_between_keyframes_a_mask_moves_with_the_picture():
    checkpoint = tiny_checkpoint(short_side=96, stride=None)
    frames = [cv2.resize(frame, None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC) for frame in pan(3)]  # above 360
    first, _, last = map(Model(checkpoint.network(), checkpoint.spec).stream(fast=True).probabilities, frames)
    assert np.abs(last[:, :-20] - first[:, 20:]).mean() < 0.1 * np.abs(last - first).mean()


def test_fast_gives_the_same_masks_in_every_interface(vseg, any_checkpoint, model, tmp_path):
    data, frames = tmp_path / "processed" / "val", pan(7)
    for number, frame in enumerate(frames):
        save(data / "rgb" / f"0_{number}.png", frame)
    assert vseg("predict", any_checkpoint, data / "rgb", "--fast", "--masks", data / "masks").status == 0
    masks = [np.asarray(Image.open(path)) for path in sorted((data / "masks").iterdir())]
    assert_array_equal(masks, list(map(model.stream(fast=True), frames)))
    evaluate = "evaluate", any_checkpoint, "--data.root", tmp_path, "--json"  # against those masks
    assert vseg(*evaluate, "--fast").json()["pixel_accuracy"] == 100 > vseg(*evaluate).json()["pixel_accuracy"]


def test_real_cuts_are_found_and_real_motion_is_not(shared):
    index = load_index("davis2016", shared / "davis2016", "train")
    videos = [[thumbnail(frame.image.rgb()) for frame in video.frames] for video in index.videos]
    assert not any(is_cut(video[t - 1], video[t]) for video in videos for t in range(1, 8))
    assert all(is_cut(videos[number - 1][-1], video[0]) for number, video in enumerate(videos))


@pytest.mark.parametrize(
    "frame", [np.zeros((8, 8), np.uint8), np.zeros((8, 8, 3)), np.zeros((3, 8, 8), np.uint8), "a.png", None]
)
def test_a_wrong_array_says_what_is_expected(toy_runs, frame):
    with pytest.raises(videosegmenter.UserError, match=r"uint8 RGB array of shape \(height, width, 3\)"):
        videosegmenter.load(toy_runs / "frame").segment(frame)
