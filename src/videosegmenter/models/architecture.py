"""The plain values that describe a network, in configs and in checkpoints."""

import inspect
from functools import cache
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from videosegmenter.errors import UserError, suggest, validated
from videosegmenter.limits import MAX_CLASSES, MAX_CLIP_LENGTH, MAX_CROP
from videosegmenter.registry import DECODERS, ENCODERS, TEMPORAL

ROLES = {"encoder": ENCODERS, "decoder": DECODERS, "temporal": TEMPORAL}
Side = Annotated[int, Field(ge=1, le=MAX_CROP)]


@cache
def options_of(role: str, name: str | None) -> type[BaseModel]:
    """Describe a component's options: the keyword-only arguments of its constructor."""
    parameters = inspect.signature(ROLES[role].get(name), eval_str=True).parameters.values() if name else ()
    fields: dict[str, Any] = {
        p.name: (Any if p.annotation is p.empty else p.annotation, ... if p.default is p.empty else p.default)
        for p in parameters
        if p.kind is p.KEYWORD_ONLY
    }
    return create_model("Options", __config__=ConfigDict(allow_inf_nan=False), **fields)


class ModelConfig(BaseModel):
    """The `model` section: three components by name, and their options as further keys."""

    model_config = ConfigDict(extra="allow")

    encoder: str = "vit"
    decoder: str = "linear"
    temporal: str | None = None
    no_history: bool = False  # the control: the past is the current frame, repeated
    train_encoder: bool | None = None  # by default only a frame model trains these two
    train_decoder: bool | None = None

    @model_validator(mode="after")
    def _resolve(self) -> Self:
        """Check each option against the component that owns it, and fill in the defaults."""
        given = self.model_extra or {}
        resolved: dict[str, Any] = {}
        for role in ROLES:
            resolved |= validated(options_of(role, getattr(self, role)), given, "model.").model_dump(mode="json")
        for key in given.keys() - resolved.keys():
            parts = ", ".join(f"{role} '{name}'" for role in ROLES if (name := getattr(self, role)))
            raise UserError(
                f"Unknown key 'model.{key}' for {parts}. {suggest(key, [*type(self).model_fields, *resolved])}"
            )
        if self.no_history and not self.temporal:
            raise UserError("model.no_history is a control for video models. Set model.temporal, or remove it.")
        self.__pydantic_extra__ = resolved
        for key in ("train_encoder", "train_decoder"):
            if getattr(self, key) is None:
                setattr(self, key, self.temporal is None)
        return self

    @property
    def selects(self) -> bool:
        """Whether the model picks one object from among others."""
        return self.temporal == "dccae" and self.options("temporal")["select"]

    def options(self, role: str) -> dict[str, Any]:
        """Return the options of the encoder, the decoder or the temporal module."""
        return {key: getattr(self, key) for key in options_of(role, getattr(self, role)).model_fields}

    def frame_part(self) -> dict[str, Any]:
        """Return the keys that describe the encoder and the decoder."""
        return {"encoder": self.encoder, "decoder": self.decoder, **self.options("encoder"), **self.options("decoder")}


class Architecture(BaseModel, extra="forbid"):
    """Everything that is needed to build a `Network`."""

    model: ModelConfig
    num_classes: int = Field(ge=1, le=MAX_CLASSES)
    crop: tuple[Side, Side]  # (H, W) that the encoder's positions were learned at
    history: int = Field(0, ge=0, lt=MAX_CLIP_LENGTH)
    mean: tuple[float, float, float] = (0.5, 0.5, 0.5)  # of RGB in [0, 1]
    std: tuple[float, float, float] = (0.5, 0.5, 0.5)
