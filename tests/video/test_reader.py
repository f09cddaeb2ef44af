import wave
from fractions import Fraction

import av
import numpy as np
import pytest
from clips import number_in, write_clip

from videosegmenter.errors import UserError
from videosegmenter.video.reader import BrokenVideoError, VideoReader


def read(path):
    with VideoReader(path) as reader:
        return list(reader)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_frames_are_upright(tmp_path, rotation, mirror):
    frames = read(write_clip(tmp_path / "clip.mp4", 3, rotation=rotation, mirror=mirror))
    assert [frame.image.shape for frame in frames] == [(48, 64, 3)] * 3
    assert [number_in(frame.image) for frame in frames] == [0, 1, 2]


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "raw.h264", "clip.avi", "broadcast.ts"])
def test_times_count_from_zero_at_the_true_rate(tmp_path, name):
    frames = read(write_clip(tmp_path / name, 12, rate=10, options={"x264-params": "bframes=3:b-adapt=0"}))
    assert [number_in(frame.image) for frame in frames] == list(range(12))
    assert [frame.time for frame in frames] == [Fraction(number, 10) for number in range(12)]


def test_a_tag_that_is_not_utf8_changes_nothing(tmp_path):
    path = write_clip(tmp_path / "clip.mp4", 3)
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert [number_in(frame.image) for frame in read(path)] == [0, 1, 2]


def test_times_keep_rising_when_a_broadcast_clock_starts_again(tmp_path):
    path = write_clip(tmp_path / "joined.ts", 5)
    path.write_bytes(2 * path.read_bytes())
    assert [frame.time for frame in read(path)] == [Fraction(number, 25) for number in range(10)]


@pytest.mark.parametrize("share", [0.5, 0.7])
@pytest.mark.parametrize(
    ("name", "flags"), [("a.mp4", "faststart"), ("a.mp4", "frag_keyframe+empty_moov"), ("a.mkv", ""), ("a.avi", "")]
)
def test_a_truncated_file_gives_its_first_frames_and_then_says_where_it_broke(tmp_path, name, flags, share):
    options = {"movflags": flags} if flags else {}
    path = write_clip(tmp_path / name, 100, audio="aac", container_options=options)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    frames = []
    with VideoReader(path) as reader, pytest.raises(BrokenVideoError) as caught:
        frames.extend(reader)
    assert 10 < len(frames) < 100
    assert [number_in(frame.image) for frame in frames] == list(range(len(frames)))
    assert f"{name} breaks off after {len(frames)} frames, at {frames[-1].time + 0.04:.2f} s" in str(caught.value)


def write_sound(path):
    with wave.open(str(path), "w") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(1600))


def write_song_with_cover(path):
    with av.open(str(path), "w") as container:
        sound = container.add_stream("mp3", rate=44100, layout="mono")
        cover = container.add_stream("png", width=16, height=16, pix_fmt="rgb24")
        container.mux(cover.encode(av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))) + cover.encode())
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 44100), np.float32), format="fltp", layout="mono")
        silence.sample_rate = 44100
        container.mux(sound.encode(silence) + sound.encode())


@pytest.mark.parametrize(
    ("name", "write", "reason"),
    [
        ("absent.mp4", lambda path: None, "No such file"),
        ("empty.mp4", lambda path: path.touch(), "is not a video"),
        ("page.mp4", lambda path: path.write_text("<html>Not found</html>"), "is not a video"),
        ("notes.txt", lambda path: path.write_text("Buy milk.\n" * 500), "no video stream"),
        ("sound.wav", write_sound, "no video stream"),
        ("song.mp3", write_song_with_cover, "no video stream"),
    ],
)
def test_what_is_not_a_video_gets_a_one_line_reason(tmp_path, name, write, reason):
    write(tmp_path / name)
    with pytest.raises(UserError, match=f"{name}.*{reason}") as caught:
        read(tmp_path / name)
    assert "\n" not in str(caught.value)


def test_a_name_that_looks_like_a_protocol_is_a_file(tmp_path, monkeypatch):
    path = write_clip(tmp_path / "pipe:é 1.mp4", 2)
    monkeypatch.chdir(tmp_path)
    assert len(read(path.relative_to(tmp_path))) == 2
