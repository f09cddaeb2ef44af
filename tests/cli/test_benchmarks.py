"""Each dataset through `evaluate`, its submission and `score`."""

import tracemalloc

import layouts
import numpy as np
import pytest
import torch
from PIL import Image
from tiny import SHRUNK, tiny_network

from videosegmenter.data.index import Index, Video, load_index
from videosegmenter.inference.checkpoint import Checkpoint, Spec
from videosegmenter.inference.evaluate import evaluate
from videosegmenter.inference.model import Model
from videosegmenter.metrics.confusion import Confusion


def untrained(dataset, root, path, **model):
    classes = load_index(dataset, root, "val").classes
    network = tiny_network(len(classes.names), **model)
    sizes = {"short_side": 32, "window": (32, 32), "stride": None}
    spec = Spec(
        architecture=network.architecture, class_names=classes.names, palette=classes.palette, dataset=dataset, **sizes
    )
    Checkpoint(spec, network.state_dict()).write(path)
    return path


@pytest.mark.parametrize("dataset", layouts.LAYOUTS)
def test_saved_masks_score_what_evaluate_scored(vseg, tmp_path, dataset):
    root = layouts.LAYOUTS[dataset](tmp_path / "data")
    model = untrained(dataset, root, tmp_path / "model.ckpt", temporal="videosegmenter")
    first = vseg("evaluate", model, "--data.root", root, "--out", tmp_path / "masks", "--json").json()
    again = vseg(
        "score", "--dataset", dataset, "--data.root", root, "--predictions", tmp_path / "masks", "--json"
    ).json()
    assert 0 < first["tc"] <= 100
    assert first["frames_with_history"] > 0
    sparse = dataset in ("cityscapes", "uavid", "folder")  # the frame after a label is not saved, so there is no TC
    assert again == {
        k: v for k, v in first.items() if k != "frames_with_history" and not (sparse and k.startswith("tc"))
    }


@pytest.mark.parametrize(
    ("dataset", "write"),
    [
        ("uavid", layouts.uavid),
        ("davis2016", layouts.davis2016),
        ("davis2016", layouts.davis2017),
        ("vspw", layouts.vspw),
        ("folder", layouts.folder),
        ("camvid", layouts.camvid_original),
        ("cityscapes", lambda root: layouts.zip_cityscapes(layouts.cityscapes(root))),
    ],
)
def test_each_layout_trains_and_scores(vseg, tmp_path, dataset, write):
    root = write(tmp_path / "data")
    command = "fit", "--config", f"{dataset}/videosegmenter", "--data.root", root, "--out", tmp_path / "runs" / "video"
    scores = vseg(*command, *SHRUNK, "--json").json()
    assert scores["frames"] == len(load_index(dataset, root, "val").labelled())
    assert 0 <= scores["miou"] <= 100
    assert scores["tc_pairs"] > 0


def test_real_davis_trains_and_scores(vseg, shared, tmp_path):
    data = "--data.root", shared / "davis2016", "--data.train_split", "fit", "--data.val_split", "holdout"
    scores = vseg("fit", "--config", "davis2016/segmenter", *data, "--out", tmp_path / "run", *SHRUNK, "--json").json()
    assert list(scores["sequences"]) == ["bmx-bumps", "motorbike"]
    assert scores["j_mean"] == pytest.approx(np.mean([each["j_mean"] for each in scores["sequences"].values()]))


def cityscapes_with_test(root):
    layouts.cityscapes(root, sequences=False)
    layouts.save(root / "leftImg8bit/test/bonn/bonn_000000_000019_leftImg8bit.png", layouts.footage(0, 1)[0][0])
    return root


@pytest.mark.parametrize(
    ("dataset", "write", "split", "count", "first", "mode", "allowed"),
    [
        (
            "cityscapes",
            cityscapes_with_test,
            "test",
            1,
            "bonn_000000_000019.png",
            "L",
            {7, 8, 11, 12, 13, 17, *range(19, 29), 31, 32, 33},
        ),
        ("uavid", layouts.uavid, "test", 2, "seq21/Labels/000000.png", "RGB", {0, 64, 128, 192}),
        ("vspw", layouts.vspw, "test", 9, "40_-test_Xvy/00000100.png", "L", set(range(124))),
        ("davis2016", layouts.davis2017, "test-dev", 7, "tractor/00000.png", "L", {0, 255}),
        ("folder", layouts.folder, "test", 3, "new/00000000.png", "P", set(range(5))),
    ],
)
def test_a_split_without_labels_gives_a_submission(vseg, tmp_path, dataset, write, split, count, first, mode, allowed):
    root = write(tmp_path / "data")
    command = "evaluate", untrained(dataset, root, tmp_path / "model.ckpt"), "--data.root", root, "--split", split
    folder = tmp_path / f"submission-{split}"
    assert vseg(*command, "--json").json() == {"submission": str(folder), "frames": count}
    files = sorted(folder.rglob("*.*"))
    assert (len(files), files[0]) == (count, folder / first)
    with Image.open(files[0]) as image:
        assert (image.mode, image.size) == (mode, (96, 64))
        assert set(np.unique(image).tolist()) <= allowed
    assert "nothing is overwritten" in vseg(*command, "--out", root).err
    if count > 2:  # consecutive masks have a TC, labels or not
        scores = vseg("score", "--dataset", dataset, *command[2:], "--predictions", folder, "--json").json()
        assert "tc" in scores
        assert "miou" not in scores


def test_consistency_is_printed_beside_miou(vseg, tmp_path):
    root = layouts.vspw(tmp_path / "data")
    lines = vseg("evaluate", untrained("vspw", root, tmp_path / "model.ckpt"), "--data.root", root).out.splitlines()
    titles = [line.split()[0] for line in lines if line.strip()]
    assert titles[titles.index("mIoU") :][:4] == ["mIoU", "TC", "mVC8", "mVC16"]
    assert "DIS" in lines[-1]


def test_fine_tuning_keeps_the_encoder_and_takes_other_classes(vseg, tmp_path):
    start = untrained("camvid", layouts.camvid(tmp_path / "camvid"), tmp_path / "model.ckpt")
    data = "--data.root", layouts.folder(tmp_path / "data"), "--data.crop", 32, "--data.short_side", 32
    rates = "--optimizer.encoder_lr", "1.0e-9", "--trainer.max_steps", 2
    vseg(
        "fit", "--config", "folder/segmenter", "--init", start, *data, *rates, "--out", tmp_path / "run", "--json"
    ).json()
    before, after = Checkpoint.read(start), Checkpoint.read(tmp_path / "run")
    assert after.spec.class_names == ["floor", "cup", "café crème", "box", "ball"]
    encoder = [key for key in before.weights if key.startswith("encoder.")]
    assert encoder
    for key in encoder:
        torch.testing.assert_close(after.weights[key], before.weights[key])


def test_the_torchmetrics_form_gives_the_same_scores(tmp_path):
    root = layouts.camvid(tmp_path / "data")
    model, index = (
        Model.load(untrained("camvid", root, tmp_path / "model.ckpt"), "cpu"),
        load_index("camvid", root, "val"),
    )
    metric = Confusion(index.classes.names)
    for image, truth in (frame.read() for frame in index.labelled()):
        metric.update(torch.from_numpy(model.segment(image)), torch.from_numpy(truth))
    assert metric.compute().items() <= evaluate(model, index).metrics.items()


def test_evaluation_keeps_no_pixels(tmp_path):
    root = layouts.davis2016(tmp_path / "data")
    model, index = (
        Model.load(untrained("davis2016", root, tmp_path / "model.ckpt"), "cpu"),
        load_index("davis2016", root, "val"),
    )
    peaks = []
    for copies in (2, 2, 20):  # the first fills caches
        videos = [Video(str(number), index.videos[0].frames) for number in range(copies)]
        tracemalloc.start()
        evaluate(model, Index(index.classes, videos, rules=index.rules), skip=["t"])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert (peaks[2] - peaks[1]) / (18 * 7) < 96 * 64 / 3  # bytes to a frame: far less than one mask
