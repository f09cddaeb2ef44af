import torch
from tiny import MODELS, tiny_network
from torch.testing import assert_close

from videosegmenter.data.labels import DISTRACTOR, OBJECT, VOID
from videosegmenter.training.losses import selection_losses


def twins(count):
    """Make clips of two equal squares under a panning camera, of which one moves."""
    frames, flow = torch.zeros(count, 2, 3, 48, 64), 3 * torch.randn(count, 2, 2, 1, 1).repeat(1, 1, 1, 48, 64)
    labels = torch.zeros(count, 2, 48, 64, dtype=torch.uint8)
    for clip in range(count):
        for left, label in zip(8 + 32 * torch.randperm(2), (OBJECT, DISTRACTOR), strict=True):
            top = 8 * torch.randint(5, ())
            square = clip, ..., slice(top, top + 16), slice(left, left + 16)
            frames[square], labels[square] = 255, label
            flow[square] += 2 * (label == OBJECT)
    return frames, flow, labels


def test_it_learns_to_keep_the_twin_that_moves():
    network = tiny_network(2, **MODELS["dccae-select"], motion=False, train_decoder=True, decoder_width=16).train()
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(60):
        frames, flow, labels = twins(2)
        optimizer.zero_grad()
        sum(selection_losses(network.unroll(frames, [0, 1], flow)[0], labels, 1).values()).backward()
        optimizer.step()
    frames, flow, labels = twins(8)
    masks = network.eval()(frames, flow).argmax(dim=2).float()
    assert masks[labels == OBJECT].mean() > 0.9
    assert masks[labels != OBJECT].mean() < 0.02


@torch.no_grad()
def test_the_gate_only_takes_away_and_the_answer_is_the_same_in_training():
    network = tiny_network(2, **MODELS["dccae-select"] | {"output_smoothing": 0})
    frames, flow, _ = twins(2)
    logits, _ = network.step(frames[:, 0], None, flow[:, 0])
    answer, objects = network.train().step(frames[:, 0], None, flow[:, 0])[0].chunk(2, dim=1)
    assert_close(answer, logits)
    assert (answer.softmax(dim=1)[:, 1] < objects.softmax(dim=1)[:, 1]).all()


def test_a_distractor_is_an_object_but_not_the_answer():
    labels = torch.tensor([0, OBJECT, DISTRACTOR, VOID], dtype=torch.uint8).view(1, 1, 1, 4)
    logits = 50 * torch.tensor([[1.0, 0, 1, 0], [0, 1, 0, 1], [1, 0, 0, 1], [0, 1, 1, 0]]).view(1, 4, 1, 4)
    assert sum(selection_losses([logits], labels, 1).values()) < 1e-6
    assert sum(selection_losses([logits[:, [0, 1, 0, 1]]], labels, 1).values()) > 1
