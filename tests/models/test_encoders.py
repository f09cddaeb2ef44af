import pytest
import timm
import torch
from tiny import tiny_network
from torch.testing import assert_close

from videosegmenter.errors import UserError
from videosegmenter.models.encoders.dinov2 import DINOv2
from videosegmenter.models.encoders.timm import Timm

BACKBONES = ["test_resnet", "test_efficientnet", "test_convnext", "test_vit"]


@pytest.mark.parametrize("backbone", BACKBONES)
@torch.no_grad()
def test_a_timm_encoder_gives_its_models_maps(backbone):
    theirs, ours, image = (
        timm.create_model(backbone).eval(),
        Timm((64, 64), backbone=backbone),
        torch.randn(1, 3, 160, 160),
    )
    ours.adopt(theirs)
    expected = theirs.forward_intermediates(image, intermediates_only=True)
    assert_close(ours.eval()(image).map, expected[-1])


@pytest.mark.parametrize("backbone", BACKBONES)
def test_a_dccae_trains_on_any_timm_encoder_at_any_size(backbone):
    model = {"encoder": "timm", "backbone": backbone, "decoder": "fine", "temporal": "dccae"}
    network = tiny_network(train_encoder=True, train_decoder=True, **model).train()
    (logits,), losses = network.unroll(torch.rand(1, 2, 3, 70, 45) * 255, [1])
    (logits.square().mean() + sum(losses.values())).backward()
    assert logits.shape == (1, 5, 70, 45)
    assert all(weight.grad.isfinite().all() for weight in network.parameters() if weight.requires_grad)


def test_weights_of_another_backbone_are_refused():
    with pytest.raises(UserError, match="does not fit"):
        Timm((64, 64), backbone="test_resnet").adopt(timm.create_model("test_convnext"))


def test_frozen_layers_leave_only_the_later_blocks_to_train():
    encoder = DINOv2((28, 28), size="micro", frozen_layers=1)
    trained = {name.rpartition(".")[0][:8] for name, weight in encoder.named_parameters() if weight.requires_grad}
    assert trained == {"blocks.1", "norm"}
