"""Segmenting a whole input, with reading and writing overlapped with the models."""

from collections.abc import Sequence

from videosegmenter.inference.footage import Footage
from videosegmenter.inference.outputs import MaskFolder, OverlayFile, Segmented
from videosegmenter.inference.stream import Stream
from videosegmenter.progress import progress, say
from videosegmenter.video.overlap import read_ahead, write_behind


def predict(streams: Sequence[Stream], footage: Footage, outputs: Sequence[MaskFolder | OverlayFile]) -> int:
    """Give every frame to every stream, write the results, and return their number.

    If the input breaks off or the user interrupts, the frames done so far are kept in usable files.
    """
    written, complete = 0, False

    def write(result: Segmented) -> None:
        nonlocal written
        for output in outputs:
            output.write(result)
        written += 1

    try:
        with (
            progress("Segmenting", footage.expected_frames) as advance,
            read_ahead(footage.frames) as frames,
            write_behind(write) as queue,
        ):
            for name, frame in frames:
                queue(Segmented(name, frame, [stream(frame.image) for stream in streams]))
                advance()
        complete = True
    finally:
        for output in outputs:
            output.close(complete)
        if written and not complete:
            say(f"Stopped early. The first {written} frames are in {' and '.join(str(o.path) for o in outputs)}.")
    return written
