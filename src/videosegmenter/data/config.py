"""The `data` section of a config."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from videosegmenter.errors import UserError
from videosegmenter.limits import MAX_CLIP_LENGTH, MAX_CROP


def _both(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


Side = Annotated[int, Field(ge=8, le=MAX_CROP)]
Size = Annotated[tuple[Side, Side], BeforeValidator(_both)]  # (H, W), or one number for both
Factor = Annotated[float, Field(ge=0.05, le=8)]


class DataConfig(BaseModel, extra="forbid"):
    """What to read, how to cut it into samples, and how frames are windowed when they are scored."""

    dataset: str
    root: str | None = None
    train_split: str = "train"
    val_split: str = "val"
    batch_size: int = Field(8, ge=1, le=4096)  # over all devices
    num_workers: NonNegativeInt | None = None  # per device; by default the spare cores, up to 8

    short_side: Annotated[int, Field(ge=8, le=2 * MAX_CROP)] | None = None  # by default the data's own, or the crop's
    crop: Size = (512, 512)
    stride: Size | None = None  # between windows of the crop's size; null scores the whole frame at once
    scale: Annotated[tuple[Factor, Factor], BeforeValidator(_both)] = (0.5, 2.0)
    flip: bool = True
    photometric: float = Field(1.0, ge=0, le=2)  # 1 is Segmenter's strength
    max_class_share: float = Field(0.75, gt=0, le=1)  # crops that one class fills beyond this are drawn again

    clip_length: int = Field(4, ge=1, le=MAX_CLIP_LENGTH)
    annotated_position: int = -1  # counted from 0, or from the end if negative
    clip_every: PositiveInt = 1  # take every n-th clip of a video
    history: Literal["real", "synthetic", "video"] = "real"  # consecutive, made from a still, or from anywhere
    max_gap: PositiveInt | None = None  # with `video`, the most frames between the annotated one and the others
    distractors: float = Field(0.0, ge=0, le=1)  # for model.select, the share of samples with other objects pasted in

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not -self.clip_length <= self.annotated_position < self.clip_length:
            raise UserError(
                f"data.annotated_position {self.annotated_position} lies outside a clip of {self.clip_length} frames. "
                "Count from 0, or use -1 for the last frame."
            )
        if self.history == "video" and self.after:
            raise UserError("With data.history video, frames have no order. Leave data.annotated_position at -1.")
        if self.stride and (self.stride[0] > self.crop[0] or self.stride[1] > self.crop[1]):
            self.stride = (min(self.stride[0], self.crop[0]), min(self.stride[1], self.crop[1]))  # leave no gaps
        if self.scale[0] > self.scale[1]:
            raise UserError(f"data.scale {list(self.scale)} must list the smaller factor first.")
        return self

    @property
    def before(self) -> int:
        """Frames of a clip that precede the annotated one."""
        return self.annotated_position % self.clip_length

    @property
    def after(self) -> int:
        """Frames of a clip that follow the annotated one."""
        return self.clip_length - 1 - self.before


# Not for a frame model.
CLIP_KEYS = ("clip_length", "annotated_position", "clip_every", "history", "max_gap", "distractors")
