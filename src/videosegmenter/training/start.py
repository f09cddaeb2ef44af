"""The network that a run starts from: public encoder weights, a baseline, or a run to fine-tune."""

from collections.abc import Iterable
from typing import Any

from torch import nn

from videosegmenter.errors import UserError
from videosegmenter.inference.checkpoint import Checkpoint, Spec
from videosegmenter.models.architecture import Architecture
from videosegmenter.models.blank import shapes_only
from videosegmenter.models.network import Network
from videosegmenter.registry import ENCODERS
from videosegmenter.training.config import Config
from videosegmenter.training.experiment import Experiment
from videosegmenter.training.job import Job


def weights_name(config: Config) -> str | None:
    """Name the timm weights that the config's encoder asks for."""
    with shapes_only():
        return ENCODERS.get(config.model.encoder)(config.data.crop, **config.model.options("encoder")).weights


def _published(name: str) -> Any:
    """Return timm's record of some weights. Only its own names pass: others can point at any file or repository."""
    import timm

    if name not in timm.list_pretrained() + timm.list_models(pretrained=True, include_tags=False):
        raise UserError(f"model.weights: timm has no weights called '{name}'. Name some from timm.list_pretrained().")
    return timm.get_pretrained_cfg(name)


def weights_file(name: str) -> str:
    """Return the weights in the Hugging Face cache. The network is used only if they are not there yet."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    repository = _published(name).hf_hub_id
    if isinstance(cached := try_to_load_from_cache(repository, "model.safetensors"), str):
        return cached
    try:
        return hf_hub_download(repository, "model.safetensors")
    except Exception as error:  # the hub's client has changed its error classes between releases
        raise UserError(
            f"The encoder weights '{name}' are not in the cache, and could not be downloaded ({type(error).__name__}). "
            "Run `vseg fetch` where there is a network, name others with --model.weights, or pass --model.weights null."
        ) from error


def fetch_weights(experiments: Iterable[Experiment]) -> dict[str, str]:
    """Make sure of the public weights that these experiments start from, and return their files."""
    names = {weights_name(each.config) for each in experiments if not (each.start or each.baseline)}
    return {name: weights_file(name) for name in sorted(filter(None, names))}


def _pretrained(name: str) -> nn.Module:
    import timm

    return timm.create_model(
        name, pretrained=True, pretrained_cfg_overlay={"file": weights_file(name), "custom_load": False}
    )


def _normalisation(name: str | None) -> dict[str, tuple[float, ...]]:
    return {"mean": _published(name).mean, "std": _published(name).std} if name else {}


def describe(job: Job, start: Checkpoint | None) -> Spec:
    """Describe the model that the job will produce."""
    config, classes = job.config, job.train.classes
    if start:
        inherited = start.spec.architecture.model_dump(include={"crop", "mean", "std"})
    else:
        inherited = {"crop": config.data.crop, **_normalisation(weights_name(config))}
    assert config.data.short_side
    return Spec(
        architecture=Architecture(model=config.model, num_classes=len(classes.names), history=job.history, **inherited),
        class_names=list(classes.names),
        palette=list(classes.palette),
        short_side=config.data.short_side,
        window=config.data.crop,
        stride=config.data.stride,
        dataset=config.data.dataset,
    )


def _class_keys(start: Checkpoint) -> set[str]:
    """Find the weights that belong to particular classes: those whose shape changes with the number of classes."""
    architecture = start.spec.architecture
    with shapes_only():
        other = Network(architecture.model_copy(update={"num_classes": architecture.num_classes + 1})).state_dict()
    return {key for key, value in start.weights.items() if key not in other or other[key].shape != value.shape}


def initialise(network: Network, spec: Spec, start: Checkpoint | None) -> None:
    """Load all that fits from `start`, or else the encoder's public weights."""
    if start is None:
        if network.encoder.weights:
            network.encoder.adopt(_pretrained(network.encoder.weights))
        return
    foreign = set() if start.spec.class_names == spec.class_names else _class_keys(start)
    ours = network.state_dict()
    fitting = {k: v for k, v in start.weights.items() if k not in foreign and k in ours and v.shape == ours[k].shape}
    network.load_state_dict(ours | fitting)
