"""What the benchmark can measure, and at what size."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Row(NamedTuple):
    """A piece of work, and what it is timed against."""

    title: str
    against: str = "plain"


ROWS = {
    "frame": Row("Segmenter, a frame in 8 windows"),
    "window": Row("VideoSegmenter, one window of a stream"),
    "clip": Row("VideoSegmenter, a clip to its annotated frame"),
    "frame-training": Row("Segmenter, a training step on 2 crops"),
    "video-training": Row("VideoSegmenter, a training step with MSE"),
    "stream": Row("camvid/stream --fast, a 480x360 frame", "smp FPN, ResNet-18"),
    "loader": Row("Loader, a clip of PNG files", "whole frames"),
}


@dataclass(frozen=True)
class Settings:
    """The defaults are the thesis's on Cityscapes."""

    size: str = "tiny"
    patch: int = 16
    window: int = 768
    clip_length: int = 4
    device: str = "auto"
    seconds: float = 3.0  # for which each side is repeated
    video: Path | None = None  # these two are for the row `stream`
    short_side: int | None = None

    @property
    def stride(self) -> int:
        return 2 * self.window // 3

    @property
    def frame(self) -> tuple[int, int]:
        """(H, W), which is 1024x2048 for windows of 768."""
        return 2 * self.stride, 4 * self.stride
