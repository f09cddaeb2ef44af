"""The rows that time a network. Each function sets up `ours` or the alternative."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from videosegmenter.benchmark import plain
from videosegmenter.benchmark.settings import Settings
from videosegmenter.benchmark.subjects import Work, device, footage, picture, random_model, thesis_model
from videosegmenter.models.network import Network
from videosegmenter.training.losses import segmentation_losses


def _pixels(settings: Settings, *leading: int) -> Tensor:
    """Return windows (..., 3, H, W) as the loader gives them: uint8, with the channels last in memory."""
    shape = *leading, settings.window, settings.window, 3
    return torch.randint(0, 256, shape, dtype=torch.uint8).movedim(-1, -3).to(device(settings))


def frame(settings: Settings, ours: bool) -> Work:
    """Segment a frame twice as wide as high, from its array to its mask."""
    model, image = thesis_model(settings, video=False), picture(*settings.frame)
    weights = model.network.state_dict()

    def by_the_book() -> Tensor:
        pixels = torch.from_numpy(image).to(device(settings)).permute(2, 0, 1)[None].float()
        return plain.sliding_windows(weights, pixels, settings.window, settings.stride).cpu()

    return Work((lambda: model.segment(image)) if ours else by_the_book)


@torch.no_grad()
def window(settings: Settings, ours: bool) -> Work:
    """Take one more frame into a stream whose history is full."""
    network, frames = thesis_model(settings, video=True).network, _pixels(settings, settings.clip_length, 1)
    weights, size, state = network.state_dict(), frames.shape[3:], None
    for earlier in frames[:-1]:
        _, state, _ = network.update(network.encode(earlier), state, needed=False)
    assert state
    past = state.memory[0].unbind(dim=1)

    def by_the_book() -> Tensor:
        _, tokens = plain.predict_and_correct(weights, past, plain.encode(weights, frames[-1], size))
        return plain.decode(weights, tokens, size)

    return Work(torch.no_grad()(lambda: network.step(frames[-1], state)[0]) if ours else by_the_book)


def clip(settings: Settings, ours: bool) -> Work:
    """Segment the last frame of a clip."""
    network, frames = thesis_model(settings, video=True).network, _pixels(settings, 1, settings.clip_length)
    if ours:
        return Work(torch.no_grad()(lambda: network.unroll(frames, [settings.clip_length - 1])[0][0]))
    return Work(lambda: plain.videosegmenter(network.state_dict(), frames, frames.shape[3:])[0][:, -1])


def _training(network: Network, frames: Tensor, plain_loss: Callable[[Tensor], Tensor] | None) -> Work:
    """Take optimiser steps on clips whose last frame is labelled, and return the gradient."""
    labels = (frames[:, -1:, 0] % network.architecture.num_classes).contiguous()
    trained = [parameter for parameter in network.train().parameters() if parameter.requires_grad]
    optimizer = torch.optim.SGD(trained, 1e-3, momentum=0.9, nesterov=True)

    def our_loss() -> Tensor:
        logits, own = network.unroll(frames, [frames.shape[1] - 1])
        return torch.stack([*segmentation_losses(logits, labels, 0).values(), *own.values()]).sum()

    def step() -> Tensor:
        optimizer.zero_grad()
        (plain_loss(labels[:, 0].long()) if plain_loss else our_loss()).backward()
        gradient = torch.cat([parameter.grad.flatten() for parameter in trained if parameter.grad is not None])
        optimizer.step()
        torch.clear_autocast_cache()
        return gradient

    return Work(step)


def frame_training(settings: Settings, ours: bool) -> Work:
    """Train Segmenter."""
    network, frames = thesis_model(settings, video=False).network, _pixels(settings, 2, 1)

    def loss(labels: Tensor) -> Tensor:
        logits = plain.segmenter(dict(network.named_parameters()), frames[:, 0], frames.shape[3:])
        return F.cross_entropy(logits, labels)

    return _training(network, frames, None if ours else loss)


def video_training(settings: Settings, ours: bool) -> Work:
    """Train VideoSegmenter's predictor and corrector."""
    network, frames = thesis_model(settings, video=True).network, _pixels(settings, 1, settings.clip_length)
    weight = network.architecture.model.options("temporal")["mse_weight"]

    def loss(labels: Tensor) -> Tensor:
        logits, error = plain.videosegmenter(dict(network.named_parameters()), frames, frames.shape[3:])
        return F.cross_entropy(logits[:, -1], labels) + weight * error

    return _training(network, frames, None if ours else loss)


def stream(settings: Settings, ours: bool) -> Work:
    """Segment a video, from arrays to masks. The peer gets its fastest memory layout, as our models do."""
    images = footage(settings)
    if ours:
        model = random_model(settings, "camvid/stream", 11, {})

        def follow() -> None:
            segment = model.stream(fast=True, short_side=settings.short_side)
            for image in images:
                segment(image)

        return Work(follow, len(images))

    import segmentation_models_pytorch as smp

    peer = smp.FPN("resnet18", encoder_weights=None, classes=11).eval()
    peer = peer.to(device(settings), memory_format=torch.channels_last)

    @torch.inference_mode()
    def frame_by_frame() -> None:
        for image in images:
            pixels = torch.from_numpy(image).to(device(settings))[None].permute(0, 3, 1, 2) / 127.5 - 1
            logits = peer(F.pad(pixels, (0, 0, 0, -360 % 32)))[0, :, :360]
            logits.permute(1, 2, 0).max(dim=-1).indices.to(torch.uint8).cpu()

    return Work(frame_by_frame, len(images))
