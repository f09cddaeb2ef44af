"""Samples from anywhere in a video. A frame's grey level tells its video and its number."""

from dataclasses import dataclass

import numpy as np

from videosegmenter.data.config import DataConfig
from videosegmenter.data.index import Frame, Video
from videosegmenter.data.labels import VOID
from videosegmenter.data.pairs import PairSamples
from videosegmenter.data.transforms import Augmentation


@dataclass
class Flat:
    value: int

    def rgb(self):
        return np.full((16, 16, 3), self.value, np.uint8)

    def read(self):
        return np.full((16, 16), self.value, np.uint8)


def samples(videos, unlabelled=0, with_flow=False, **settings):
    plain = {"crop": 16, "scale": 1, "photometric": 0, "flip": False}
    config = DataConfig(dataset="toy", history="video", clip_length=2, **plain | settings)
    return PairSamples([], config, Augmentation(config, config.crop[0], (0, 0, 0)), 0, with_flow, unlabelled, videos)


def video(first, labelled):
    return Video(
        str(first), [Frame(n, "", Flat(first + n), Flat(first + n) if n in labelled else None) for n in range(30)]
    )


def pairs(source, count=300):
    return np.array([source[number].frames[:, 0, 0, 0] for number in range(count)], int)


def test_partners_come_from_the_whole_of_the_anchors_video_labelled_or_not():
    source = samples([video(0, [10]), video(100, [20]), video(200, [])])
    partners, anchors = pairs(source).T
    assert set(anchors) == {10, 120}
    assert set(partners[anchors == 10]) == set(range(30)) - {10}
    assert (partners // 100 == anchors // 100).all()
    assert all(source[n].masks.keys() == {1} and source[n].masks[1][0, 0] == anchors[n] for n in range(10))


def test_the_gap_is_bounded():
    partners, anchors = pairs(samples([video(0, [10])], max_gap=2), 60).T
    assert set(partners - anchors) == {-2, -1, 1, 2}


def test_pretraining_visits_every_frame_and_reads_no_label():
    source = samples([video(0, [10]), video(200, [])], unlabelled=60)
    assert sorted(pairs(source, 60)[:, 1]) == [*range(30), *range(200, 230)]
    assert all((mask == VOID).all() for number in range(60) for mask in source[number].masks.values())
    assert source[60].masks[1][0, 0] == 10


def test_flow_is_to_the_real_predecessor_and_not_to_the_partner():
    texture = np.random.default_rng(0).integers(0, 256, (16, 40, 3), np.uint8).repeat(4, 0).repeat(4, 1)

    class Panned(Flat):
        def rgb(self):
            return texture[:, 2 * self.value : 2 * self.value + 64]

        def read(self):
            return np.zeros((64, 64), np.uint8)

    frames = [Frame(n, "", Panned(n), Panned(n) if n == 25 else None) for n in range(30)]
    source = samples([Video("pan", frames)], with_flow=True, crop=64)
    for number in range(4):
        assert np.allclose(np.median(source[number].flow, axis=(1, 2)), (2, 0), atol=0.2)
