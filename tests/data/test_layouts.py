import shutil

import layouts
import numpy as np
import pytest

from videosegmenter.data.index import load_index
from videosegmenter.errors import UserError
from videosegmenter.inference.evaluate import stretches


def test_cityscapes_reads_the_same_from_its_zips(tmp_path):
    def content():
        clips = stretches(load_index("cityscapes", tmp_path, "val"), warmup=3)
        return [(frame.name, *frame.read()) for clip in clips for frame in clip.frames]

    layouts.cityscapes(tmp_path)
    unpacked = content()
    layouts.zip_cityscapes(tmp_path)
    assert len(unpacked) == 12
    np.testing.assert_equal(content(), unpacked)

    archive = tmp_path / "gtFine_trainvaltest.zip"
    archive.write_bytes(archive.read_bytes()[:-100])
    with pytest.raises(UserError, match=r"gtFine_trainvaltest\.zip is not a whole zip"):
        content()


def test_original_camvid_is_split_and_grouped_as_segnet_did(tmp_path):
    layouts.camvid_original(tmp_path)
    splits = {split: load_index("camvid", tmp_path, split).labelled() for split in ("train", "val", "test")}
    assert [frame.name for frame in splits["train"]] == [
        "0001TP_008520",
        "0006R0_f00930",
        "0016E5_07920",
        "0016E5_08190",
    ]
    assert [frame.name for frame in splits["test"]] == ["0001TP_008550", "Seq05VD_f00000"]
    expected = layouts.with_void(layouts.footage(0, 11)[0][1], [3, 0, 1, 8, 10], 255)
    np.testing.assert_equal(splits["train"][0].label.read(), expected)
    layouts.save(tmp_path / "LabeledApproved_full" / "0001TP_008520_L.png", np.full((64, 96, 3), 77, np.uint8))
    assert (splits["train"][0].label.read() == 255).all()


def test_uavid_takes_history_from_the_video(tmp_path):
    clip = stretches(load_index("uavid", layouts.uavid(tmp_path), "val"), warmup=3)[1].frames
    source = (layouts.footage(3, 13) * 8)[97:101]
    np.testing.assert_equal([frame.image.rgb() for frame in clip], [image for image, _ in source])
    np.testing.assert_equal(clip[-1].label.read(), np.array([0, 1, 3, 6, 7])[source[-1][1]])
    layouts.save(tmp_path / "uavid_val/seq16/Labels/000100.png", np.full((64, 96, 3), 77, np.uint8))
    assert (clip[-1].label.read() == 0).all()  # clutter, as in the toolkit


def test_uavid_without_videos_is_stills(tmp_path):
    (layouts.uavid(tmp_path, film=False) / "uavid_val").rename(tmp_path / "valid")
    assert [len(clip.frames) for clip in stretches(load_index("uavid", tmp_path, "val"), warmup=3)] == [1, 1]


@pytest.mark.parametrize(("write", "void_rows"), [(layouts.davis2016, 0), (layouts.davis2017, 4)])
def test_255_is_the_object_in_davis_2016_and_void_in_2017(tmp_path, write, void_rows):
    frames = load_index("davis2016", write(tmp_path), "val").videos[0].frames
    expected = np.array([mask > 0 for _, mask in layouts.footage([3, 0], 7)], np.uint8)
    expected[:, 64 - void_rows :] = 255
    np.testing.assert_equal([frame.label.read() for frame in frames], expected)


def test_fit_and_holdout_divide_the_davis_train_split(shared):
    names = {
        split: {video.name for video in load_index("davis2016", shared / "davis2016", split).videos}
        for split in ("train", "fit", "holdout")
    }
    assert names["fit"] | names["holdout"] == names["train"]
    assert not names["fit"] & names["holdout"]


def test_vspw_is_one_run_to_a_video_with_shifted_ids(tmp_path):
    layouts.vspw(tmp_path)
    listing = tmp_path / "val.txt"
    listing.write_bytes(b"\xef\xbb\xbf" + listing.read_bytes().replace(b"\n", b"\r\n\r\n"))
    index = load_index("vspw", tmp_path, "val")
    assert [len(run) for video in index.videos for run in video.runs()] == [18, 19]
    assert [index.classes.names[i] for i in (0, 60, 48, 123)] == ["wall", "person", "car", "train"]
    expected = layouts.with_void(layouts.footage([3, 0], 18)[0][1], [0, 60, 255, 48, 123], 255)
    np.testing.assert_equal(index.videos[0].frames[0].label.read(), expected)


@pytest.mark.parametrize(
    ("dataset", "lost"),
    [
        ("uavid", "uavid_val/seq16/Labels/000100.png"),
        ("davis2016", "Annotations/480p/dog/00003.png"),
        ("vspw", "data/30_-val_Xvy/mask/00000102.png"),
    ],
)
def test_a_missing_label_is_named(tmp_path, dataset, lost):
    (layouts.LAYOUTS[dataset](tmp_path) / lost).unlink()
    with pytest.raises(UserError, match=f"{lost} is missing"):
        load_index(dataset, tmp_path, "val")


@pytest.mark.parametrize("dataset", ["uavid", "davis2016", "vspw", "folder"])
def test_litter_and_odd_paths_change_nothing(tmp_path, dataset):
    clean = layouts.LAYOUTS[dataset](tmp_path / "clean")
    messy = shutil.copytree(clean, tmp_path / "mes données 数据")
    for path in list(messy.rglob("*")):
        if path.is_dir():
            for name in (".DS_Store", "._000000.png", "Thumbs.db"):
                (path / name).write_bytes(b"litter")
        elif path.suffix in (".png", ".jpg"):
            path.rename(path.with_suffix(path.suffix.upper()))
    for split in ("train", "val"):
        assert load_index(dataset, messy, split).digest(None) == load_index(dataset, clean, split).digest(None)
