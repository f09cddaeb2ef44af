"""Reading the official Segmenter's `checkpoint.pth` and `variant.yml`, without executing anything in them."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field
from torch import Tensor

from videosegmenter.data.datasets import cityscapes
from videosegmenter.data.index import Classes, spread_palette
from videosegmenter.errors import UserError, validated
from videosegmenter.files import read_yaml
from videosegmenter.inference.checkpoint import Checkpoint, Spec, load_safely
from videosegmenter.limits import MAX_CLASSES
from videosegmenter.models.architecture import Architecture
from videosegmenter.models.blank import shapes_only
from videosegmenter.models.encoders.vit import SIZES
from videosegmenter.models.network import Network

NORMALISATIONS = {
    "vit": {"mean": (0.5, 0.5, 0.5), "std": (0.5, 0.5, 0.5)},
    "deit": {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)},
}
_IMAGENET_HEADS = ("encoder.head.", "encoder.head_dist.")  # saved, but never used


class _Decoder(BaseModel):
    name: str
    n_layers: int = 2


class _Net(BaseModel):
    image_size: tuple[int, int]
    patch_size: int
    d_model: int
    n_heads: int
    n_layers: int
    n_cls: int = Field(ge=1, le=MAX_CLASSES)
    normalization: Literal["vit", "deit"]
    distilled: bool = False
    decoder: _Decoder


class _Inference(BaseModel):
    im_size: int
    window_size: int
    window_stride: int


class _Dataset(BaseModel):
    dataset: str


class _Variant(BaseModel):
    """The keys of `variant.yml` that inference depends on."""

    net_kwargs: _Net
    inference_kwargs: _Inference
    dataset_kwargs: _Dataset


def read_official(path: Path, variant: Path | None = None, classes: Classes | None = None) -> Checkpoint:
    """Convert a checkpoint. Its `variant` lies beside it by default, and names no `classes` except by their dataset."""
    if not path.is_file():
        raise UserError(f"{path} is not a file. Name the official Segmenter's checkpoint.pth.")
    variant = variant or path.with_name("variant.yml")
    if not variant.is_file():
        raise UserError(f"{variant} is missing. Put the model's variant.yml there, or name it with --variant.")
    settings = read_yaml(variant)
    try:
        spec = _spec(validated(_Variant, settings), classes)
    except UserError as error:
        raise UserError(f"{variant} cannot be imported. {error}") from error
    weights = _weights(path)
    with shapes_only():
        expected = Network(spec.architecture).state_dict()
    for key in sorted(expected.keys() | weights.keys()):
        ours, theirs = (list(each[key].shape) if key in each else "absent" for each in (expected, weights))
        if ours != theirs:
            raise UserError(
                f"{path} does not fit {variant}: {key} is {theirs}, but should be {ours}. "
                "Use the variant.yml that came with this checkpoint."
            )
    return Checkpoint(spec, weights)


def _weights(path: Path) -> dict[str, Tensor]:
    complaint = (
        f"{path} is not an official Segmenter checkpoint, is damaged, or holds objects that could run code. "
        "Name a checkpoint.pth as segm/train.py writes it."
    )
    content = load_safely(path, complaint)
    weights = content.get("model") if isinstance(content, dict) else None
    if not (
        isinstance(weights, dict) and all(isinstance(k, str) and isinstance(v, Tensor) for k, v in weights.items())
    ):
        raise UserError(complaint)
    return {key: value.float() for key, value in weights.items() if not key.startswith(_IMAGENET_HEADS)}


def _model(net: _Net) -> dict[str, Any]:
    """Return the `model` section, with defaults left as they are so that it matches the shipped experiments."""
    size = next((name for name, (dim, _) in SIZES.items() if net.d_model == dim == 64 * net.n_heads), None)
    if size is None:
        raise UserError(
            f"No ViT size has d_model {net.d_model} and n_heads {net.n_heads}. Use tiny, small, base or large."
        )
    layers = None if net.n_layers == SIZES[size][1] else net.n_layers
    encoder = {"size": size, "patch": net.patch_size, "layers": layers, "distilled": net.distilled, "weights": None}
    if "linear" in net.decoder.name:
        return encoder | {"decoder": "linear"}
    if net.decoder.name != "mask_transformer":
        raise UserError(f"The decoder '{net.decoder.name}' is not Segmenter's. Use 'linear' or 'mask_transformer'.")
    mask_norm = True if net.n_cls <= 2 else None  # the official decoder has it even then
    return encoder | {"decoder": "mask", "decoder_layers": net.decoder.n_layers, "mask_norm": mask_norm}


def _spec(variant: _Variant, classes: Classes | None) -> Spec:
    net, inference, count = variant.net_kwargs, variant.inference_kwargs, variant.net_kwargs.n_cls
    if classes is None:
        known = variant.dataset_kwargs.dataset == "cityscapes" and count == len(cityscapes.CLASSES.names)
        numbered = Classes(tuple(f"class {number}" for number in range(count)), spread_palette(count))
        classes = cityscapes.CLASSES if known else numbered
    if len(classes.names) != count:
        raise UserError(f"It has {count} classes, and --classes lists {len(classes.names)}. List each one, in order.")
    architecture = {"model": _model(net), "num_classes": count, "crop": net.image_size}
    values = {
        "architecture": validated(Architecture, architecture | NORMALISATIONS[net.normalization]),
        "class_names": classes.names,
        "palette": classes.palette,
        "short_side": inference.im_size,
        "window": [inference.window_size] * 2,
        "stride": [min(inference.window_stride, inference.window_size)] * 2,
        "dataset": "cityscapes" if classes.names == cityscapes.CLASSES.names else None,
    }
    return validated(Spec, values)
