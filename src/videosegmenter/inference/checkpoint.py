"""Checkpoints: weights and plain values, which stand alone and cannot run code."""

import hashlib
import io
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import torch
from pydantic import BaseModel, Field, model_validator
from torch import Tensor

from videosegmenter.data.config import Side
from videosegmenter.errors import UserError, validated
from videosegmenter.files import atomic
from videosegmenter.limits import MAX_CROP
from videosegmenter.models.architecture import Architecture
from videosegmenter.models.blank import shapes_only
from videosegmenter.models.network import Network

FORMAT_VERSION = 1
FILE_NAME = "model.ckpt"
Byte = Annotated[int, Field(ge=0, le=255)]


class Spec(BaseModel, extra="forbid"):
    """All that a checkpoint says besides its weights."""

    architecture: Architecture
    class_names: list[str]
    palette: list[tuple[Byte, Byte, Byte]]
    short_side: int = Field(ge=8, le=2 * MAX_CROP)  # frames are scaled to this
    window: tuple[Side, Side]
    stride: tuple[Side, Side] | None  # None: the whole frame is one window
    dataset: str | None = None

    @model_validator(mode="after")
    def _one_per_class(self) -> Self:
        if not len(self.class_names) == len(self.palette) == self.architecture.num_classes:
            raise UserError("class_names and palette must have one entry for each class.")
        return self


def check_version(version: Any, path: Path) -> None:
    """Refuse a file from a later release."""
    if not isinstance(version, int) or version > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {version}, above this release's {FORMAT_VERSION}. Upgrade videosegmenter."
        )


def save_tensors(content: dict[str, Any], path: Path) -> None:
    """Write tensors and plain values, with the format version."""
    buffer = io.BytesIO()  # writing to a file itself, PyTorch would report a full disk as an internal error
    torch.save({"format_version": FORMAT_VERSION, **content}, buffer)
    with atomic(path) as partial:
        partial.write_bytes(buffer.getbuffer())


def load_safely(path: Path, complaint: str) -> Any:
    """Read a PyTorch file that holds nothing but tensors and plain values."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # the unpickler reports foreign bytes in a dozen ways
        raise UserError(complaint) from error


def load_tensors(path: Path, remedy: str) -> dict[str, Any]:
    """Read what `save_tensors` wrote."""
    content = load_safely(path, f"{path} is not a videosegmenter checkpoint, or it is damaged. {remedy}")
    if not isinstance(content, dict) or "format_version" not in content:
        raise UserError(f"{path} is not a videosegmenter checkpoint. For an official Segmenter's, use `vseg import`.")
    check_version(content["format_version"], path)
    return content


@dataclass(frozen=True)
class Checkpoint:
    """A spec and the weights that fit it."""

    spec: Spec
    weights: dict[str, Tensor]

    @classmethod
    def read(cls, run: str | Path) -> Self:
        """Read a checkpoint file, or the one in a run folder."""
        path = Path(run).expanduser()
        if path.is_dir():
            path /= FILE_NAME
            if not path.exists():
                raise UserError(f"{path} does not exist. Name a finished run, or repeat its `vseg fit` to finish it.")
        elif not path.exists():
            raise UserError(f"{path} does not exist. Name a run folder or a checkpoint file.")
        content = load_tensors(path, "Restore it from a copy.")
        try:
            spec = validated(Spec, content.get("spec"))
        except UserError as error:
            raise UserError(f"{path} cannot be used. {error}") from error
        with shapes_only():
            expected = {key: value.shape for key, value in Network(spec.architecture).state_dict().items()}
        weights = content.get("weights")
        if not isinstance(weights, dict) or expected != {
            key: getattr(value, "shape", None) for key, value in weights.items()
        }:
            raise UserError(
                f"{path} has weights that do not fit the architecture it describes. Restore it from a copy."
            )
        return cls(spec, weights)

    def write(self, path: Path) -> None:
        """Write one file."""
        weights = {key: value.detach().cpu() for key, value in self.weights.items()}
        save_tensors({"spec": self.spec.model_dump(mode="json"), "weights": weights}, path)

    def network(self) -> Network:
        """Build the network, in eval mode."""
        with torch.random.fork_rng(devices=[]):  # leave the caller's random numbers as they were
            network = Network(self.spec.architecture)
        network.load_state_dict(self.weights)
        return network.eval()

    def digest(self) -> str:
        """Fingerprint the weights."""
        digest = hashlib.sha256()
        for key in sorted(self.weights):
            digest.update(self.weights[key].detach().cpu().reshape(-1).contiguous().view(torch.uint8).numpy().data)
        return digest.hexdigest()[:16]
