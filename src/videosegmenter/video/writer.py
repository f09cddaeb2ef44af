"""Writing H.264 video that browsers play, with each frame at its own time."""

import math
from contextlib import ExitStack
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter
from PIL import Image, ImageOps

from videosegmenter.video.audio import AudioCopier
from videosegmenter.video.reader import Frame, Playback

SUFFIXES = (".mp4", ".mov", ".mkv")
_X264 = {"preset": "ultrafast", "crf": "23"}


class VideoWriter:
    """Encodes frames as they come. The first sets the size; an odd side gains one repeated row or column."""

    def __init__(self, path: Path, playback: Playback) -> None:
        self._playback = playback
        index_first = {} if path.suffix.lower() == ".mkv" else {"movflags": "faststart"}
        self._container = av.open(str(path.absolute()), "w", container_options=index_first)
        self._stream = self._container.add_stream("libx264", rate=playback.rate, options=_X264)
        self._audio = AudioCopier(playback.audio, playback.origin, self._container) if playback.audio else None
        self._reformatter = VideoReformatter()
        self._size: tuple[int, int] | None = None
        self._durations: dict[int | None, int] = {}  # by timestamp, for the frames still inside the encoder

    def write(self, frame: Frame) -> None:
        """Add a frame. One of another size than the first is fitted inside it, between black bars."""
        height, width = frame.image.shape[:2]
        if self._size is None:
            self._size = width, height
            self._configure(width + width % 2, height + height % 2)
        image = frame.image
        if (width, height) != self._size:
            image = np.asarray(ImageOps.pad(Image.fromarray(image), self._size))
        right, bottom = (side % 2 for side in self._size)
        if right or bottom:
            image = cv2.copyMakeBorder(image, 0, bottom, 0, right, cv2.BORDER_REPLICATE)

        picture = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(image), format="rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        time_base = self._playback.time_base
        picture.pts, picture.time_base = round(frame.time / time_base), time_base
        self._durations[picture.pts] = round(frame.duration / time_base)
        self._encode(picture)
        if self._audio:
            self._audio.copy_until(frame.time + frame.duration)

    def close(self, *, complete: bool) -> None:
        """Leave a playable file. If the video is `complete`, sound that outlasts the last frame is kept too."""
        with ExitStack() as stack:
            stack.callback(self._container.close)
            if self._size is not None:
                self._encode(None)
                if self._audio:
                    self._audio.copy_until(math.inf if complete else -math.inf)
                    self._audio.close()

    def _configure(self, width: int, height: int) -> None:
        codec = self._stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        codec.time_base = self._stream.time_base = self._playback.time_base
        codec.sample_aspect_ratio = self._playback.pixel_aspect
        # Untagged, the matrix is guessed from the size, and the colours drift from those in the legend.
        codec.colorspace, codec.color_range = Colorspace.ITU709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709

    def _encode(self, picture: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = self._durations.pop(packet.pts)
            self._container.mux(packet)
