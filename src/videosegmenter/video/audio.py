"""Carrying a file's sound over to a new video, in step with its frames."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer

from videosegmenter.video.decoding import open_video

_PLAYS_EVERYWHERE = {"aac", "mp3"}  # copied bit for bit; anything else becomes AAC
_RATE = 48_000


class AudioCopier:
    """Adds every audio track of `source` that FFmpeg can decode to `output`, with `origin` as the new time 0."""

    def __init__(self, source: Path, origin: Fraction, output: OutputContainer) -> None:
        self._input, _ = open_video(source)
        self._origin, self._output = origin, output
        self._copied: dict[int, av.AudioStream] = {}
        self._encoded: dict[int, av.AudioStream] = {}
        for track in self._input.streams.audio:
            if track.codec_context is None or not track.codec_context.sample_rate:
                continue
            if track.codec_context.codec.canonical_name in _PLAYS_EVERYWHERE:
                self._copied[track.index] = output.add_stream_from_template(track)
            else:
                layout = "mono" if track.codec_context.channels == 1 else "stereo"
                self._encoded[track.index] = output.add_stream("aac", rate=_RATE, layout=layout)
        self._packets = self._read()
        self._next = next(self._packets, None)

    def copy_until(self, end: Fraction | float) -> None:
        """Write the sound that starts before `end` seconds."""
        while self._next is not None and self._next[0] < end:
            time, packet = self._next
            index = packet.stream_index
            if index in self._copied:
                packet.pts = packet.dts = round(time / packet.time_base)
                packet.stream = self._copied[index]
                self._output.mux(packet)
            else:
                self._encode(packet, self._encoded[index])
            self._next = next(self._packets, None)

    def close(self) -> None:
        """Write what the encoders still hold."""
        with self._input:
            for stream in self._encoded.values():
                self._output.mux(stream.encode())

    def _read(self) -> Iterator[tuple[Fraction, av.Packet]]:
        """Yield packets with their new times, which muxers need to rise. Reporting a break is the reader's job."""
        tracks = (*self._copied, *self._encoded)
        if not tracks:
            return
        last: dict[int, Fraction] = {}
        with suppress(av.FFmpegError):
            for packet in self._input.demux(tracks):
                if packet.pts is not None and not packet.is_corrupt:
                    time = packet.pts * packet.time_base - self._origin
                    if time > last.get(packet.stream_index, time - 1):
                        last[packet.stream_index] = time
                        yield time, packet

    def _encode(self, packet: av.Packet, stream: av.AudioStream) -> None:
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            return  # a gap in the sound, as in a player
        for frame in frames:
            frame.pts -= round(self._origin / packet.time_base)
            self._output.mux(stream.encode(frame))
