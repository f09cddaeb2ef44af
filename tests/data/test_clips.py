import shutil
from types import SimpleNamespace

import layouts
import numpy as np
import pytest
import torch
from PIL import Image

from videosegmenter.data.clips import ClipSamples, find_clips, history_length
from videosegmenter.data.config import DataConfig
from videosegmenter.data.index import load_index
from videosegmenter.data.module import ClipDataModule
from videosegmenter.data.toy import CLASSES, write_toy
from videosegmenter.data.transforms import Augmentation
from videosegmenter.errors import UserError

GREY = (127, 127, 127)


@pytest.fixture(scope="module")
def cityscapes(tmp_path_factory):
    return layouts.cityscapes(tmp_path_factory.mktemp("cityscapes"))


def samples(root, dataset="toy", seed=0, **settings):
    config = DataConfig(**{"dataset": dataset, "crop": 48} | settings)
    return ClipSamples(
        find_clips(load_index(dataset, root, "train"), config), config, Augmentation(config, 64, GREY), seed
    )


@pytest.mark.parametrize(("position", "offsets", "history"), [(-1, [-3, -2, -1, 0], 3), (1, [-1, 0, 1, 2], 1)])
def test_cityscapes_clips_lie_around_the_annotated_number(cityscapes, position, offsets, history):
    found = samples(cityscapes, "cityscapes", annotated_position=position)
    assert [[frame.number for frame in clip] for clip in found.clips] == [
        [f + o for o in offsets] for f in (19, 42, 350)
    ]
    assert history_length(found.clips, found.config) == history
    assert list(found[0].masks) == [history]
    assert set(np.unique(found[0].masks[history])) <= {0, 2, 11, 13, 18, 255}


def test_clips_stay_inside_a_video(toy):
    assert len(samples(toy).clips) == 4 * 6
    assert all(len({frame.name.split("_")[0] for frame in clip}) == 1 for clip in samples(toy).clips)
    assert [clip[0].number for clip in samples(toy, clip_every=4).clips] == [0, 4] * 4


def test_both_synpick_layouts_give_the_generated_classes(tmp_path):
    _, mask = layouts.footage([5, 1], 9)[2]
    flat = load_index("synpick", layouts.synpick_flat(tmp_path / "flat"), "train")
    bop = load_index("synpick", layouts.synpick_bop(tmp_path / "bop"), "train")
    assert (len(flat.classes.names), len(bop.classes.names)) == (23, 22)
    assert (flat.videos[1].frames[2].read()[1] == np.array([0, 3, 10, 21, 22])[mask]).all()
    assert (bop.videos[1].frames[2].read()[1] == np.array([0, *layouts.BOP_OBJECTS])[mask]).all()


def test_real_camvid_has_stills_to_train_on_and_one_dense_run(shared):
    train, val = (load_index("camvid", shared / "camvid", split) for split in ("train", "val"))
    assert [len(run) for video in train.videos for run in video.runs()] == [1] * 367
    assert [len(run) for video in val.videos for run in video.runs()] == [101]


@pytest.mark.parametrize("seed", range(12))
def test_one_draw_serves_a_whole_clip_and_its_masks(seed):
    mask = layouts.footage(seed, 1)[0][1]
    image = np.array(CLASSES.palette, np.uint8)[mask]
    rng = np.random.default_rng(seed)
    frames, masks = Augmentation(DataConfig(dataset="toy", crop=48), 64, GREY)(
        np.stack([image] * 4), np.stack([mask] * 2), rng
    )
    assert frames.shape == (4, 48, 48, 3)
    assert (frames == frames[0]).all()
    assert (masks == masks[0]).all()
    frames, masks = Augmentation(DataConfig(dataset="toy", crop=48, photometric=0), 64, GREY)(
        image[None], mask[None], rng
    )
    palette = np.full((256, 3), 127)
    palette[:5] = CLASSES.palette
    assert (np.abs(palette[masks[0]] - frames[0]).max(-1) < 100).mean() > 0.98


def test_padding_is_void_and_not_a_class(toy):
    sample = samples(toy, crop=80, scale=1)[0]
    assert (sample.masks[3][64:] == 255).all()
    assert (sample.masks[3][:64] != 255).all()


def test_samples_follow_the_seed_and_differ_between_epochs(toy):
    first = samples(toy)
    assert (first[30].frames == samples(toy)[30].frames).all()
    assert (first[30].frames != samples(toy, seed=1)[30].frames).any()
    assert len({first[number].frames.tobytes() for number in range(48)}) == 48


def batches(toy, rank=0, ranks=1, parts=1, steps=range(4), workers=0):
    module = ClipDataModule(samples(toy, batch_size=4, num_workers=workers), steps)
    strategy = SimpleNamespace(root_device=torch.device("cpu"))
    module.trainer = SimpleNamespace(
        world_size=ranks, global_rank=rank, accumulate_grad_batches=parts, strategy=strategy
    )
    return [batch["frames"] for batch in module.train_dataloader()]


def test_a_step_has_the_same_clips_however_it_is_shared_out(toy):
    plain = torch.cat(batches(toy))
    assert torch.equal(torch.cat(batches(toy, workers=2)), plain)
    assert torch.equal(torch.cat(batches(toy, steps=range(3, 4))), plain[12:])
    shares = zip(*(batches(toy, rank, ranks=2, parts=2) for rank in (0, 1)), strict=True)
    assert torch.equal(torch.cat([part for pair in shares for part in pair]), plain)


def test_synthetic_history_moves_smoothly_towards_the_still(tmp_path):
    root = layouts.camvid(tmp_path)
    with pytest.raises(UserError, match=r"--data\.history synthetic"):
        samples(root, "camvid")
    sample, still = samples(root, "camvid", history="synthetic")[0], samples(root, "camvid", clip_length=1)[0]
    assert list(sample.masks) == [3]
    assert (sample.frames[3] == still.frames[0]).all()
    assert (sample.masks[3] == still.masks[0]).all()
    distance = [np.abs(frame.astype(int) - sample.frames[3]).mean() for frame in sample.frames]
    assert distance[0] > distance[1] > distance[2] > 0


def test_toy_data_follows_its_seed_and_overwrites_no_other_data(tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        write_toy(tmp_path / name, seed, {"train": 1}, 3)
    a, b, c = (load_index("toy", tmp_path / name, "train").digest() for name in "abc")
    assert a == b != c
    with pytest.raises(UserError, match="not toy data"):
        write_toy(layouts.synpick_flat(tmp_path / "real"))


LABEL = "gtFine/train/hamburg/hamburg_000000_000042_gtFine_labelIds.png"
PAST = "leftImg8bit_sequence/train/hamburg/hamburg_000000_000040_leftImg8bit.png"
FAULTS = {
    "root": (lambda root: shutil.rmtree(root), ["is not a folder", "--data.root"]),
    "labels": (lambda root: shutil.rmtree(root / "gtFine"), ["gtFine_trainvaltest.zip"]),
    "sequences": (
 lambda root: shutil.rmtree(root / "leftImg8bit_sequence"),
 ["leftImg8bit_sequence_trainvaltest.zip", "synthetic"],),
    "frame": (lambda root: (root / PAST).unlink(), [PAST, "missing"]),
    "truncated": (lambda root: (root / PAST).write_bytes((root / PAST).read_bytes()[:999]), [PAST, "damaged"]),
    "value": (lambda root: Image.new("L", (96, 64), 77).save(root / LABEL), [LABEL, "77", "6144 pixels"]),
    "size": (lambda root: Image.new("L", (95, 64), 7).save(root / LABEL), [LABEL, "95x64", "96x64"]),
}  # fmt: skip


@pytest.mark.parametrize(("fault", "words"), FAULTS.values(), ids=FAULTS)
def test_bad_data_is_named(vseg, cityscapes, tmp_path, fault, words):
    root = shutil.copytree(cityscapes, tmp_path / "data")
    fault(root)
    small = [
        "--model.size=micro",
        "--data.crop=32",
        "--trainer.max_steps=3",
        "--data.batch_size=1",
        "--data.num_workers=1",
    ]
    result = vseg(
        "fit", "--config", "cityscapes/videosegmenter", "--data.root", root, "--out", tmp_path / "run", *small
    )
    assert result.status == 2
    assert "Traceback" not in result.err
    assert all(word in result.err for word in words), result.err
    assert not (tmp_path / "run" / "model.ckpt").exists()
