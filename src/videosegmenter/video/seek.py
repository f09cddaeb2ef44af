"""Frame-exact random access to video files, for datasets that keep their frames in them."""

import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import av
import numpy as np

from videosegmenter.errors import UserError
from videosegmenter.video.decoding import Upright, from_first_keyframe, open_video

_OPEN_FILES = 4  # for each thread
_local = threading.local()


def count_frames(path: Path) -> int:
    """Count a video's frames from its packets, since headers can lack the number or state a wrong one."""
    return _index(_File.at(path)).length


def read_frame(path: Path, number: int) -> np.ndarray:
    """Return frame `number`, counted from 0 in display order, as upright (H, W, 3) uint8 RGB.

    Each thread of each process keeps its last few files open, so reading on from the previous number is quick.
    """
    file = _File.at(path)
    length = _index(file).length
    if not 0 <= number < length:
        raise UserError(f"{path} has {length} frames, so there is no frame {number}. Check that the file is complete.")
    if getattr(_local, "pid", None) != os.getpid():  # after a fork, file positions are shared with the parent
        _local.pid, _local.cursor = os.getpid(), lru_cache(_OPEN_FILES)(_Cursor)
    try:
        return _local.cursor(file).read(number)
    except (av.FFmpegError, StopIteration) as error:
        _local.cursor.cache_clear()
        raise UserError(f"{path} is damaged: frame {number} cannot be decoded. Replace the file.") from error


@dataclass(frozen=True)
class _File:
    """A key for the caches, which changes when the file is replaced."""

    path: Path
    version: tuple[int, int]

    @classmethod
    def at(cls, path: Path) -> "_File":
        try:
            status = path.stat()
        except OSError as error:
            raise UserError(f"{path}: {error.strerror}. Check the path.") from error
        return cls(path.absolute(), (status.st_mtime_ns, status.st_size))


@dataclass(frozen=True)
class _Index:
    """Timestamps in display order. Without them, a frame is found by counting from the start."""

    length: int
    stamps: np.ndarray | None = None
    keyframes: np.ndarray | None = None


@lru_cache(4096)
def _index(file: _File) -> _Index:
    try:
        container, stream = open_video(file.path)
        with container:
            packets = [
                (packet.pts, packet.is_keyframe, packet.is_discard)
                for packet in from_first_keyframe(container.demux(stream))
                if packet.size
            ]
            stamps = [stamp for stamp, _, _ in packets if stamp is not None]
            # AVI stores no display times, and VP8 has packets that show no picture.
            reliable = container.format.name != "avi" and stream.codec_context.name != "vp8"
        if not (reliable and 0 < len(set(stamps)) == len(packets)):
            return _Index(sum(1 for _ in _decode_from_start(file.path)))
    except av.FFmpegError as error:
        raise UserError(f"{file.path} is damaged ({error.strerror}). Replace the file.") from error
    shown = sorted(stamp for stamp, (_, _, cut) in zip(stamps, packets, strict=True) if stamp >= stamps[0] and not cut)
    return _Index(len(shown), np.array(shown), np.sort([stamp for stamp, is_keyframe, _ in packets if is_keyframe]))


def _decode_from_start(path: Path) -> Iterator[av.VideoFrame]:
    container, stream = open_video(path)
    with container:
        stream.codec_context.thread_count = 1  # a decoder's threads would not survive a fork
        for packet in from_first_keyframe(container.demux(stream)):
            yield from stream.decode(packet)


def _decode_from_keyframe(path: Path, keyframes: np.ndarray) -> Iterator[av.VideoFrame]:
    """Decode from the last of `keyframes`, or from an earlier one where the container's seek overshoots."""
    container, stream = open_video(path)
    with container:
        stream.codec_context.thread_count = 1
        for stamp in keyframes[:0:-1]:
            container.seek(int(stamp), stream=stream)
            packets = from_first_keyframe(container.demux(stream))
            first = next(packets, None)
            if first is not None and first.pts is not None and first.pts <= keyframes[-1]:
                yield from stream.decode(first)
                for packet in packets:
                    yield from stream.decode(packet)
                return
    yield from _decode_from_start(path)


class _Cursor:
    """A decoder that stands at one frame of a file."""

    def __init__(self, file: _File) -> None:
        self._path, self._index = file.path, _index(file)
        self._rewind()
        self._upright = Upright(self._frame)

    def _rewind(self) -> None:
        self._frames = _decode_from_start(self._path)
        self._frame, self._number = next(self._frames), 0

    def read(self, number: int) -> np.ndarray:
        stamps, keyframes = self._index.stamps, self._index.keyframes
        if stamps is None or keyframes is None:
            if number < self._number:
                self._rewind()
            for _ in range(number - self._number):
                self._frame = next(self._frames)
        elif number != self._number:
            earlier = keyframes[keyframes <= stamps[number]]
            if number < self._number or earlier[-1] > stamps[self._number + 1]:
                self._frames = _decode_from_keyframe(self._path, earlier)
            self._frame = next(frame for frame in self._frames if frame.pts == stamps[number])
        self._number = number
        return self._upright(self._frame)
