from fractions import Fraction
from itertools import islice

import av
import numpy as np
import pytest
from clips import decode, number_in, picture, write_clip

from videosegmenter.video.reader import Frame, Playback, VideoReader
from videosegmenter.video.writer import VideoWriter

TENTH = Fraction(1, 10)


def write(path, images, **playback):
    writer = VideoWriter(path, Playback(1 / TENTH, TENTH, **playback))
    for number, image in enumerate(images):
        writer.write(Frame(image, number * TENTH, TENTH))
    writer.close(complete=True)
    return path


def copy(source, path, stop=None):
    with VideoReader(source) as reader:
        writer = VideoWriter(path, reader.playback)
        for frame in islice(reader, stop):
            writer.write(frame)
        writer.close(complete=stop is None)
    return path


def sound(path):
    """Return the codec, the end in seconds and the pitch in hertz."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
        codec = container.streams.audio[0].codec_context.codec.canonical_name
    wave, rate = np.concatenate([frame.to_ndarray()[0] for frame in frames]), frames[0].sample_rate
    return codec, frames[-1].time + frames[-1].samples / rate, np.abs(np.fft.rfft(wave)).argmax() * rate / len(wave)


def test_the_file_is_what_browsers_play(tmp_path):
    path = write(tmp_path / "out.mp4", [picture(0, 65, 47)] * 3)
    with av.open(str(path)) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.width, codec.height) == ("h264", "yuv420p", 66, 48)
        assert container.duration == 300_000
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


def test_colours_are_stored_as_tagged_bt709(tmp_path):
    path = write(tmp_path / "out.mp4", [np.full((32, 32, 3), (255, 0, 0), np.uint8)])
    with av.open(str(path)) as container:
        frame = next(container.decode(video=0))
    assert (frame.colorspace, frame.color_range) == (1, 1)
    np.testing.assert_allclose([bytes(plane)[0] for plane in frame.planes], [63, 102, 240], atol=1)  # BT.709's red


def test_a_frame_of_another_size_is_fitted_between_bars(tmp_path):
    images, _ = decode(write(tmp_path / "out.mp4", [picture(0), picture(5, 128, 96), np.full((9, 9, 3), 255, "u1")]))
    assert number_in(images[1]) == 5
    np.testing.assert_allclose(images[2][24, [2, 32, 61], 0], [0, 255, 0], atol=8)


def test_wide_pixels_keep_their_shape_when_turned(tmp_path):
    source = write_clip(tmp_path / "in.mp4", 2, rotation=90, options={"x264-params": "sar=4/3"})
    with av.open(str(copy(source, tmp_path / "out.mp4"))) as container:
        assert container.streams.video[0].sample_aspect_ratio == Fraction(3, 4)


@pytest.mark.parametrize(
    ("name", "codec", "becomes"),
    [
        ("in.mp4", "aac", "aac"),
        ("in.ts", "aac", "aac"),
        ("in.avi", "mp3", "mp3"),
        ("in.mkv", "libopus", "aac"),
        ("in.mov", "pcm_s16le", "aac"),
        ("in.avi", "pcm_s16le", "aac"),
        ("in.ts", "ac3", "aac"),
    ],
)
def test_sound_is_kept(tmp_path, name, codec, becomes):
    source = write_clip(tmp_path / name, 25, audio=codec)
    assert sound(copy(source, tmp_path / "out.mp4")) == (becomes, pytest.approx(1, abs=0.06), pytest.approx(440, abs=3))


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
def test_aac_is_copied_bit_for_bit(tmp_path, suffix):
    def packets(path):
        with av.open(str(path)) as container:
            return [bytes(packet) for packet in container.demux(audio=0)]

    source = write_clip(tmp_path / "in.mp4", 25, audio="aac")
    assert packets(copy(source, tmp_path / f"out{suffix}")) == packets(source)


def test_a_video_stopped_early_plays_and_its_sound_stops_with_it(tmp_path):
    path = copy(write_clip(tmp_path / "in.mp4", 50, audio="aac"), tmp_path / "out.mp4", stop=10)
    assert [number_in(image) for image in decode(path)[0]] == list(range(10))
    assert sound(path)[1] == pytest.approx(0.4, abs=0.03)
