import layouts
import numpy as np
import pytest

from videosegmenter.data.clips import Sample
from videosegmenter.data.config import DataConfig
from videosegmenter.data.distractors import DistractorSamples, paste
from videosegmenter.data.index import load_index
from videosegmenter.data.labels import DISTRACTOR, OBJECT, VOID
from videosegmenter.data.pairs import PairSamples
from videosegmenter.data.transforms import Augmentation


def square(grey, speed):
    """A pair whose second frame has a label: a square that falls at `speed`, under a camera that tilts by 1."""
    frames, mask = np.zeros((2, 96, 96, 3), np.uint8), np.zeros((96, 96), np.uint8)
    flow = np.full((2, 96, 96, 2), (0, 1), np.float32)
    frames[:, 28:68, 28:68], mask[28:68, 28:68], mask[:, 90:] = grey, OBJECT, VOID
    flow[:, 28:68, 28:68, 1] += speed
    return Sample(frames, {1: mask}, flow)


@pytest.mark.parametrize("moving", [False, True])
def test_a_paste_lies_behind_the_object_and_is_labelled_by_its_motion(moving):
    before, sample, rng = square(100, 0), square(100, 0), np.random.default_rng(0)
    for _ in range(3):
        paste(sample, square(200, 5), moving, rng)
    taken, pasted = before.masks[1] > 0, sample.masks[1] != before.masks[1]
    assert (sample.frames[1][taken] == before.frames[1][taken]).all()
    assert (sample.frames[0] == before.frames[0]).all(), "where the object of an unlabelled frame is, nobody knows"
    assert not (pasted & taken).any()
    assert set(sample.masks[1][pasted]) == {OBJECT if moving else DISTRACTOR}
    assert np.median(sample.frames[1][pasted]) == 200
    assert np.median(sample.flow[1][pasted, 1]) > 2.5 if moving else (sample.flow == before.flow).all()


def test_a_share_of_the_labelled_pairs_change_and_each_is_repeatable(tmp_path):
    config = DataConfig(dataset="davis2016", history="video", clip_length=2, crop=48, scale=1, distractors=0.5)
    videos = load_index("davis2016", layouts.davis2016(tmp_path), "train").videos
    plain, mixed = (
        kind([], config, Augmentation(config, 48, (0, 0, 0)), 0, True, 10, videos)
        for kind in (PairSamples, DistractorSamples)
    )
    changed = [number for number in range(70) if (plain[number].frames != mixed[number].frames).any()]
    assert changed[0] >= 10
    assert 20 < len(changed) < 40
    assert all((mixed[number].frames == mixed[number].frames).all() for number in changed)
