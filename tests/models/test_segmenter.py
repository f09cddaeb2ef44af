from collections import Counter

import pytest
import timm
import torch
import torch.nn.functional as F
from tiny import tiny_network
from torch.testing import assert_close

from videosegmenter.benchmark import plain as reference
from videosegmenter.errors import UserError
from videosegmenter.models.architecture import Architecture, ModelConfig
from videosegmenter.models.encoders.dinov2 import DINOv2
from videosegmenter.models.encoders.vit import ViT
from videosegmenter.models.network import Network

VIDEO = {"temporal": "videosegmenter", "predictor_layers": 2, "corrector_layers": 2, "temporal_drop_path": 0}


def clip(length, size=(37, 53)):
    return 255 * torch.rand(2, length, 3, *size, generator=torch.Generator().manual_seed(2))


@pytest.mark.parametrize("decoder", ["linear", "mask"])
@pytest.mark.parametrize("size", [(32, 32), (37, 53), (16, 64)])  # the last has the crop's token count
@torch.no_grad()
def test_segmenter_equals_the_reference(decoder, size):
    network, frame = tiny_network(decoder=decoder, size="tiny", layers=2), clip(1, size)[:, 0]
    assert_close(network.step(frame)[0], reference.segmenter(network.state_dict(), frame, (32, 32)), atol=1e-4, rtol=0)


@pytest.mark.parametrize("history", [1, 3])
@torch.no_grad()
def test_videosegmenter_equals_the_reference(history):
    network = tiny_network(history=history, decoder="mask", **VIDEO)
    expected, _ = reference.videosegmenter(network.state_dict(), clip(6), (32, 32))
    assert_close(network(clip(6)), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("checkpointing", [False, True])
@pytest.mark.parametrize("mse_weight", [0, 0.5])
@pytest.mark.parametrize("wanted", [[3], [1], [0, 1, 2, 3]])
def test_shortcuts_change_neither_loss_nor_gradients(wanted, mse_weight, checkpointing):
    network, frames = tiny_network(mse_weight=mse_weight, **VIDEO).double().train(), clip(4).double()
    if checkpointing:
        network.enable_checkpointing()
    logits, losses = network.unroll(frames, wanted)
    ours = torch.stack(logits, 1).sin().mean() + sum(losses.values())
    everything, mse = reference.videosegmenter(dict(network.named_parameters()), frames, (32, 32))
    theirs = everything[:, wanted].sin().mean() + mse_weight * mse
    weights = list(network.temporal.parameters())
    assert_close(ours, theirs)
    assert_close(torch.autograd.grad(ours, weights), torch.autograd.grad(theirs, weights))


def test_one_labelled_frame_without_mse_costs_one_call_of_each_part():
    network, calls, queries = tiny_network(mse_weight=0, **VIDEO).train(), Counter(), []
    parts = {
        "predictor": network.temporal.predictor,
        "corrector": network.temporal.corrector,
        "decoder": network.decoder,
    }
    for name, part in parts.items():
        part.register_forward_hook(lambda *_, name=name: calls.update([name]))
    for stack in (network.temporal.predictor, network.temporal.corrector):
        stack[-1].attn.register_forward_hook(lambda _, __, output: queries.append(output.shape[1]))
    network.unroll(clip(4, (32, 32)), [3])
    assert calls == {"predictor": 1, "corrector": 1, "decoder": 1}
    assert queries == [17, 17]


@torch.no_grad()
def test_an_untrained_video_model_is_its_frame_model():
    frame = tiny_network(decoder="mask")
    config = ModelConfig(size="micro", patch=8, decoder="mask", temporal="videosegmenter")
    video = Network(Architecture(model=config, num_classes=5, crop=(32, 32), history=3)).eval()
    video.load_state_dict(video.state_dict() | frame.state_dict())
    assert_close(video(clip(4)), frame(clip(4)))


@torch.no_grad()
def test_the_control_is_the_video_model_on_a_repeated_frame():
    frames = clip(2)
    repeated = frames[:, 1:].expand(-1, 4, -1, -1, -1)
    assert_close(tiny_network(no_history=True, **VIDEO)(frames)[:, 1], tiny_network(**VIDEO)(repeated)[:, 3])


@pytest.mark.parametrize(
    ("size", "millions"), [("tiny", 5.5), ("small", 21.7), ("base", 85.8), ("large", 303.3)]
)  # timm's counts without the classifier
def test_sizes(size, millions):
    with torch.device("meta"):
        assert sum(p.numel() for p in ViT((224, 224), size=size).parameters()) / 1e6 == pytest.approx(
            millions, abs=0.06
        )


def timm_vit(eps=1e-5, **options):
    torch.manual_seed(0)
    model = timm.create_model("vit_tiny_patch16_224", depth=2, img_size=64, **options).eval()
    for module in model.modules():
        if isinstance(module, torch.nn.LayerNorm):
            module.eps = eps
    return model


@pytest.mark.parametrize(("kind", "layer_scale"), [(ViT, None), (DINOv2, 0.5)])
@torch.no_grad()
def test_adopted_weights_give_timms_features(kind, layer_scale):
    theirs, image = timm_vit(kind.eps, init_values=layer_scale), torch.randn(1, 3, 64, 64)
    ours = kind((64, 64), size="tiny", patch=16, layers=2).eval()
    ours.adopt(theirs)
    assert_close(ours(image).tokens, theirs.forward_features(image), atol=1e-4, rtol=0)


@torch.no_grad()
def test_a_resampled_patch_embedding_sees_a_halved_image_as_the_original_saw_the_whole():
    theirs, ours = timm_vit(), ViT((32, 32), layers=2, patch=8).eval()
    ours.adopt(theirs)
    image = F.interpolate(torch.randn(1, 3, 4, 4), 64, mode="bicubic")
    similarity = F.cosine_similarity(ours(F.avg_pool2d(image, 2)).tokens, theirs.forward_features(image), dim=-1)
    assert similarity.min() > 0.95


def test_weights_of_another_size_are_refused():
    with pytest.raises(UserError, match=r"model\.size"):
        ViT((64, 64), size="small", layers=2).adopt(timm_vit())
