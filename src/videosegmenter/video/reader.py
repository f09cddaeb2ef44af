"""Reading a video from start to end, with each frame's time, and noticing when the file breaks off."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.format import Flags

from videosegmenter.errors import UserError
from videosegmenter.video.decoding import Upright, fraction, open_video

_DURATION_SLACK = 0.5  # seconds by which the packets of an intact file may fall short of its stated duration


@dataclass(frozen=True)
class Frame:
    """An upright (H, W, 3) uint8 RGB image, and when and for how long it is shown, in seconds."""

    image: np.ndarray
    time: Fraction
    duration: Fraction


@dataclass(frozen=True)
class Playback:
    """What a new video needs, beside its frames, to play as the original does."""

    rate: Fraction
    time_base: Fraction
    pixel_aspect: Fraction = Fraction(1)
    audio: Path | None = None
    origin: Fraction = Fraction(0)  # the time in `audio` that frame times count from


class BrokenVideoError(UserError):
    """The file is damaged or cut short. Every frame before the break has been delivered."""


class VideoReader:
    """One pass over a video file. Times rise strictly, and are the file's own wherever it has usable ones."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._container, self._stream = container, stream = open_video(path)
        self._decoded = self._decode()
        try:
            self._first = next(self._decoded)
        except (StopIteration, av.FFmpegError, EOFError) as error:
            container.close()
            raise UserError(f"{path} has no frame that can be decoded. Check that it plays.") from error
        self._upright = Upright(self._first)

        rate = fraction(stream.guessed_rate) or fraction(stream.average_rate) or Fraction(25)
        aspect = fraction(stream.sample_aspect_ratio) or Fraction(1)
        self._time_base = fraction(stream.time_base) or 1 / rate
        start = (self._first.pts or 0) * self._time_base
        # A broadcast's clock starts anywhere, and AVI has no display times: players count both from 0.
        self._has_times = container.format.name != "avi"
        own_zero = self._has_times and start >= 0 and Flags.ts_discont not in Flags(container.format.flags)
        self.playback = Playback(
            rate=rate,
            time_base=self._time_base,
            pixel_aspect=1 / aspect if self._upright.transposed else aspect,
            audio=path,
            origin=start if self._has_times and not own_zero else Fraction(0),
        )
        self.expected_frames = stream.frames or round((container.duration or 0) / av.time_base * rate) or None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def __iter__(self) -> Iterator[Frame]:
        decoded: av.VideoFrame | None = self._first
        count, time, duration = 0, Fraction(-1), Fraction(1)  # so that a first frame without a time is at 0
        while decoded is not None:
            stated = self._stated_time(decoded)
            time = stated if stated is not None and stated > time else time + duration
            duration = decoded.duration * self._time_base or max(1 / self.playback.rate, self._time_base)
            yield Frame(self._upright(decoded), time, duration)
            count += 1
            try:
                decoded = next(self._decoded, None)
            except (av.FFmpegError, EOFError) as error:
                cause = error.strerror if isinstance(error, av.FFmpegError) else error
                raise BrokenVideoError(
                    f"{self.path} breaks off after {count} frames, at {float(time + duration):.2f} s ({cause}). "
                    "Copy or download it again."
                ) from error

    def _stated_time(self, frame: av.VideoFrame) -> Fraction | None:
        if frame.pts is None or not self._has_times:
            return None
        return frame.pts * self._time_base - self.playback.origin

    def _decode(self) -> Iterator[av.VideoFrame]:
        started, reached = False, 0.0
        for packet in self._container.demux():
            if packet.pts is not None:
                reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            if packet.stream_index != self._stream.index:
                continue
            started = started or packet.is_keyframe
            if not packet.size and packet.pts is None and self._is_cut_short(reached):
                # Flushing would release frames that come after ones that are lost.
                raise EOFError("the file is shorter than its header says")
            if started:
                yield from self._stream.decode(packet)

    def _is_cut_short(self, reached: float) -> bool:
        """FFmpeg reports a truncated file as a normal end, so compare it with what its header promised."""
        container, size = self._container, self._container.size or 0
        indexes = [stream.index_entries for stream in container.streams if len(stream.index_entries)]
        if any(index[-1].pos + index[-1].size > size > 0 for index in indexes):
            return True
        if container.format.name == "avi":
            return reached + _DURATION_SLACK < self._stream.frames * self._time_base
        states_duration = container.format.name in ("matroska,webm", "flv")
        return states_duration and reached + _DURATION_SLACK < (container.duration or 0) / av.time_base
