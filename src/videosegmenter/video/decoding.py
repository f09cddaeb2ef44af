"""What both readers share: opening a video file, and turning its frames into upright RGB arrays."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import dropwhile
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from videosegmenter.errors import UserError

_TEXT_ART = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg offers to play text files as films of a terminal


def open_video(path: Path) -> tuple[InputContainer, av.VideoStream]:
    """Open a local file and pick its first video stream. The caller closes the container."""
    try:
        # An absolute path cannot be taken for a URL, and the whitelist keeps a playlist off the network.
        container = av.open(str(path.absolute()), options={"protocol_whitelist": "file"})
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}. Check the path.") from error
    except av.FFmpegError as error:
        raise UserError(
            f"{path} is not a video, or its header is damaged ({error.strerror}). Check that it plays."
        ) from error
    for stream in container.streams.video:
        is_cover = stream.disposition & Disposition.attached_pic
        if stream.codec_context is not None and stream.codec_context.name not in _TEXT_ART and not is_cover:
            return container, stream
    container.close()
    raise UserError(f"{path} has no video stream that can be decoded. Give a video, such as an H.264 .mp4.")


def fraction(value: av.AVRational | None) -> Fraction:
    """Convert one of FFmpeg's ratios, which overflow at 32 bits. An unknown one is 0."""
    return Fraction(value.num, value.den) if value and value.den else Fraction(0)


def from_first_keyframe(packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
    """Skip the packets that depend on pictures before the start, as in a recording cut from a broadcast."""
    return dropwhile(lambda packet: not packet.is_keyframe, packets)


class Upright:
    """Converts the frames of one stream to RGB, turned and mirrored as the first of them asks to be shown."""

    def __init__(self, first: av.VideoFrame) -> None:
        # The display matrix sends a stored (x, y) to (a x + c y, b x + d y).
        a, b, c, d = 1, 0, 0, 1
        if (matrix := first.side_data.get("DISPLAYMATRIX")) is not None:
            a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        self.transposed = abs(b) > abs(a)
        self._row_step, self._column_step = (-1 if sign < 0 else 1 for sign in ((b, c) if self.transposed else (d, a)))
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        """Return (H, W, 3) uint8 RGB."""
        image = self._reformatter.reformat(frame, format="rgb24", threads=1).to_ndarray()
        if self.transposed:
            image = image.swapaxes(0, 1)
        return image[:: self._row_step, :: self._column_step].copy()
