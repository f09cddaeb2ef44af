"""Small video files whose frames say which they are and which way is up."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

SAMPLES = Path(__file__).parents[2] / "shared" / "data" / "videos"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs ../shared/data/videos")
BITS = 8


def picture(number, width=64, height=48):
    """Grey, with a white top left corner, and `number` in binary as black and white bars across the lower half."""
    image = np.full((height, width, 3), 100, np.uint8)
    image[: height // 4, : width // 4] = 255
    image[height // 2 :] = 255 * (number >> (np.arange(width) * BITS // width) & 1)[:, None]
    return image


def number_in(image):
    """Read the bars of an upright `picture`."""
    height, width = image.shape[:2]
    assert image[height // 8, width // 8].mean() > image[height // 8, width * 7 // 8].mean() + 40, "not upright"
    bars = image[height * 5 // 8, (2 * np.arange(BITS) + 1) * width // (2 * BITS)].mean(axis=1)
    return sum(int(bar > 128) << bit for bit, bar in enumerate(bars))


def write_clip(
    path,
    frames=12,
    *,
    size=(64, 48),
    rate=25,
    milliseconds=None,
    codec="libx264",
    pix_fmt="yuv420p",
    rotation=0,
    mirror=False,
    audio=None,
    options=None,
    container_options=None,
):
    """Write `frames`, a list of images or a count of `picture`s, stored so that a player shows them as given."""
    images = (picture(number, *size) for number in range(frames)) if isinstance(frames, int) else frames
    if not isinstance(frames, int):
        size = frames[0].shape[1::-1]
    with av.open(str(path), "w", container_options=container_options or {}) as container:
        stream = container.add_stream(codec, rate=rate, options=options or {})
        stream.codec_context.width, stream.codec_context.height = size[::-1] if rotation % 180 else size
        stream.codec_context.pix_fmt = pix_fmt
        stream.codec_context.thread_count = 1
        time_base = stream.codec_context.time_base = Fraction(1, 1000) if milliseconds else 1 / Fraction(rate)
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        sound = container.add_stream(audio, rate=48000, layout="mono") if audio else None
        for number, image in enumerate(images):
            stored = np.rot90(image[:, ::-1] if mirror else image, -rotation // 90)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(stored))
            frame.pts, frame.time_base = milliseconds[number] if milliseconds else number, time_base
            container.mux(stream.encode(frame))
            if sound:
                container.mux(sound.encode(_tone(number * 48000 // rate, 48000 // rate)))
        container.mux(stream.encode())
        if sound:
            container.mux(sound.encode())
    return path


def _tone(start, samples):
    wave = 0.5 * np.sin(2 * np.pi * 440 * np.arange(start, start + samples) / 48000)
    frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), format="fltp", layout="mono")
    frame.sample_rate, frame.pts, frame.time_base = 48000, start, Fraction(1, 48000)
    return frame


def decode(path):
    """Return a file's RGB images as stored, and their times, by PyAV alone."""
    with av.open(str(path)) as container:
        frames = [(frame.to_ndarray(format="rgb24"), frame.time) for frame in container.decode(video=0)]
    return [image for image, _ in frames], [time for _, time in frames]
