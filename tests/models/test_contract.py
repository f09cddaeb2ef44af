"""What every model promises."""

import pytest
import torch
from tiny import MODELS, tiny_network
from torch.testing import assert_close

from videosegmenter.registry import DECODERS, TEMPORAL

every_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def inputs(length=6):
    generator = torch.Generator().manual_seed(1)
    clip = torch.randint(0, 256, (2, length, 3, 37, 53), dtype=torch.uint8, generator=generator)  # off the patch grid
    return clip, 2 * torch.randn(2, length, 2, 37, 53, generator=generator)


@every_model
@torch.no_grad()
def test_streaming_matches_the_whole_clip_with_bounded_state(model):
    network, (clip, flow) = tiny_network(**model), inputs()
    whole = network(clip, flow)
    assert whole.shape == (2, 6, 5, 37, 53)
    state, shapes = None, set()
    for t in range(6):
        logits, state = network.step(clip[:, t], state, flow[:, t])
        assert_close(logits, whole[:, t], atol=1e-4, rtol=1e-4)
        shapes.add(state and tuple(tensor.shape for tensor in state.memory))
    assert len(shapes) == 1


@every_model
@torch.no_grad()
def test_a_frame_sees_its_past_if_the_model_has_memory_but_never_its_future(model):
    network, (clip, flow) = tiny_network(**model), inputs()
    changed = clip.clone()
    changed[:, 3] = 255 - changed[:, 3]
    before, after = network(clip, flow), network(changed, flow)
    assert_close(after[:, :3], before[:, :3])
    assert torch.allclose(after[:, 4], before[:, 4], atol=1e-5) == (network.memory is None)


@every_model
@torch.no_grad()
def test_clips_of_a_batch_do_not_mix(model):
    network, (clip, flow) = tiny_network(**model), inputs(3)
    assert_close(network(clip[1:], flow[1:]), network(clip, flow)[1:], atol=1e-4, rtol=1e-4)


@every_model
def test_every_trainable_weight_gets_a_gradient(model):
    network, (clip, flow) = tiny_network(**model | {"train_decoder": True}).train(), inputs(4)
    logits, losses = network.unroll(clip, [3], flow)
    (logits[0].square().mean() + sum(losses.values())).backward()
    for name, parameter in network.named_parameters():
        assert (parameter.grad is not None and parameter.grad.isfinite().all()) == parameter.requires_grad, name


@pytest.mark.parametrize("temporal", TEMPORAL.names())
def test_frozen_parts_keep_their_weights_and_outputs_in_training(temporal):
    network = tiny_network(temporal=temporal, decoder="mask", dropout=0.3, drop_path=0.5)
    clip, flow = inputs(4)
    frozen = {key: value.clone() for key, value in network.state_dict().items() if not key.startswith("temporal.")}
    first = network.decoder(network.encoder(clip[:, 0, :, :32, :32].float()))
    network.train()
    if list(network.temporal.parameters()):
        optimizer = torch.optim.AdamW(network.parameters(), 0.1, weight_decay=0.1)
        network(clip, flow).square().mean().backward()
        optimizer.step()
    again = network.decoder(network.encoder(clip[:, 0, :, :32, :32].float()))
    assert torch.equal(again, first)
    assert not again.requires_grad
    assert all(torch.equal(network.state_dict()[key], value) for key, value in frozen.items())


@pytest.mark.parametrize("decoder", DECODERS.names())
def test_two_classes_can_be_learned_with_confidence(decoder):
    network = tiny_network(num_classes=2, decoder=decoder).train()
    frame = torch.zeros(1, 3, 32, 32)
    frame[..., 16:] = 255
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(40):
        loss = torch.nn.functional.cross_entropy(network.step(frame)[0], (frame[:, 0] > 0).long())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    assert loss < 0.1
