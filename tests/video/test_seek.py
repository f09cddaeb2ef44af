import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import av
import numpy as np
import pytest
from clips import SAMPLES, decode, needs_samples, number_in, write_clip

from videosegmenter.errors import UserError
from videosegmenter.video import seek
from videosegmenter.video.seek import count_frames, read_frame

SHORT_GROUPS = {"x264-params": "keyint=8:bframes=3:b-adapt=0:scenecut=0"}
FORMS = {
    "b-frames.mp4": {"options": SHORT_GROUPS},
    "open-groups.mp4": {"options": {"x264-params": "keyint=8:bframes=3:b-adapt=0:scenecut=0:open-gop=1"}},
    "variable.mkv": {"options": SHORT_GROUPS, "milliseconds": [number * (number + 5) for number in range(40)]},
    "turned.mov": {"options": SHORT_GROUPS, "rotation": 90},
    "broadcast.ts": {"options": SHORT_GROUPS},
    "raw.h264": {"options": SHORT_GROUPS},
    "b-frames.avi": {"options": SHORT_GROUPS},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "8"}},
}


@pytest.mark.parametrize("name", FORMS)
def test_any_order_gives_the_frame_asked_for(tmp_path, name):
    path = write_clip(tmp_path / name, 40, **FORMS[name])
    order = [*np.random.default_rng(0).permutation(40).tolist(), 39, 39, 0, 0, *range(40)]
    assert count_frames(path) == 40
    assert [number_in(read_frame(path, number)) for number in order] == order


def test_frames_trimmed_by_an_edit_list_are_not_counted(tmp_path):
    path = write_clip(tmp_path / "trimmed.mp4", 20, milliseconds=range(-120, 680, 40), options=SHORT_GROUPS)
    assert count_frames(path) == len(decode(path)[0]) == 17
    assert [number_in(read_frame(path, number)) for number in (16, 0, 1)] == [19, 3, 4]


@needs_samples
def test_real_footage_equals_sequential_decoding():
    path = SAMPLES / "iphone_rotated.mov"
    stored, _ = decode(path)
    assert count_frames(path) == 66
    for number in (65, 3, 31, 30, 0):
        np.testing.assert_array_equal(read_frame(path, number), np.rot90(stored[number], -1))


def test_consecutive_frames_do_not_reopen_the_file(tmp_path, monkeypatch):
    path = write_clip(tmp_path / "clip.mp4", 40, options=SHORT_GROUPS)
    read_frame(path, 10)
    monkeypatch.delattr(seek, "open_video")
    assert [number_in(read_frame(path, number)) for number in range(11, 40)] == list(range(11, 40))


def test_threads_and_forked_workers_do_not_disturb_each_other(tmp_path):
    noise = list(np.random.default_rng(0).integers(0, 256, (40, 96, 128, 3), np.uint8))  # larger than one read
    path = write_clip(tmp_path / "clip.mp4", noise, options=SHORT_GROUPS)
    expected, _ = decode(path)
    read = partial(read_frame, path)
    read(0)
    with multiprocessing.get_context("fork").Pool(2) as workers:
        np.testing.assert_array_equal(workers.map(read, range(40)), expected)
    with ThreadPoolExecutor(3) as threads:
        np.testing.assert_array_equal(list(threads.map(read, range(40))), expected)
    np.testing.assert_array_equal([read(number) for number in range(40)], expected)


def test_a_replaced_file_is_read_afresh(tmp_path):
    path = write_clip(tmp_path / "clip.mp4", 5)
    read_frame(path, 4)
    write_clip(path, 9, size=(32, 32))
    assert count_frames(path) == 9
    assert read_frame(path, 4).shape == (32, 32, 3)


def test_bad_requests_name_the_file(tmp_path):
    path = write_clip(tmp_path / "clip.mp4", 20, container_options={"movflags": "faststart"})
    for number in (-1, 20):
        with pytest.raises(UserError, match=r"clip\.mp4 has 20 frames"):
            read_frame(path, number)
    with pytest.raises(UserError, match=r"absent\.mp4: No such file"):
        count_frames(tmp_path / "absent.mp4")

    with av.open(str(path)) as container:
        damaged_from = [packet.pos for packet in container.demux(video=0)][12]
    whole = path.read_bytes()
    path.write_bytes(whole[:damaged_from].ljust(len(whole), b"\xff"))
    with pytest.raises(UserError, match=r"clip\.mp4 is damaged: frame 19"):
        read_frame(path, 19)
    assert number_in(read_frame(path, 2)) == 2
