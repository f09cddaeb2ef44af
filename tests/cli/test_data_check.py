import json

import layouts
import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def check(vseg, tmp_path):
    def call(dataset, *more):
        where = "--data.root", tmp_path / "data", "--sheet", tmp_path / "sheet.png"
        return vseg("data", "check", "--dataset", dataset, *where, "--data.crop", 64, "--data.short_side", 64, *more)

    return call


def test_counts_frequencies_and_sheet(check, tmp_path):
    layouts.folder(tmp_path / "data")
    train = check("folder", "--json", "--data.clip_length", 5).json()["splits"]["train"]
    assert (train["videos"], train["frames"], train["labelled"], train["without_history"]) == (1, 12, 3, ["a walk/4"])
    masks = np.array([mask[:-4] for _, mask in layouts.footage(0, 12)[3::4]])
    assert train["classes"]["floor"] == pytest.approx(100 * (masks == 0).sum() / (3 * 96 * 64))
    assert train["ignored"] == pytest.approx(100 * 4 / 64)
    with Image.open(tmp_path / "sheet.png") as sheet:
        assert {(0, 0, 0), (200, 30, 30)} <= {colour for _, colour in sheet.getcolors(2**24)}


def test_every_fault_is_listed_at_once(check, tmp_path):
    root = layouts.davis2016(tmp_path / "data")
    images, masks = root / "JPEGImages" / "480p", root / "Annotations" / "480p"
    (images / "bear/00001.jpg").unlink()
    (images / "bear/00002.jpg").write_bytes(b"nothing")
    (masks / "bear/00002.png").unlink()
    layouts.save(masks / "boat/00004.png", np.zeros((8, 8), np.uint8))
    layouts.save(masks / "dog/00005.png", np.zeros((64, 96), np.uint8), format="JPEG")
    for path in (images / "dog/00001.jpg", masks / "dog/00001.png"):
        layouts.save(path, np.zeros((8, 8), np.uint8))
    result = check("davis2016", "--json")
    faults = [
        "bear/00001.jpg is missing",
        "bear/00002.jpg is not",
        "bear/00002.png is missing",
        "boat/00004.png is 8x8",
    ]
    faults += ["dog/00005.png is a JPEG", "dog/00001.jpg is 8x8"]
    assert result.status == 2
    assert len(json.loads(result.out)["problems"]) == len(faults)
    assert all(fault in result.err for fault in faults)


def test_stills_are_counted_and_drawn_with_synthetic_history(check, tmp_path):
    layouts.cityscapes(tmp_path / "data", sequences=False)
    result = check("cityscapes")
    assert result.status == 0
    assert "leftImg8bit_sequence_trainvaltest.zip" in result.err
    assert ["3", "3"] in [line.split()[-2:] for line in result.out.splitlines() if "without" in line]
    assert (tmp_path / "sheet.png").exists()


def test_extracted_frames_have_the_names_that_their_masks_need(vseg, tmp_path):
    command = (
        "data",
        "frames",
        layouts.folder(tmp_path / "data") / "videos" / "vidéo.MP4",
        tmp_path / "out",
        "--every",
        5,
    )
    assert vseg(*command).status == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "00000000.png",
        "00000005.png",
        "00000010.png",
    ]
    np.testing.assert_equal(np.array(Image.open(tmp_path / "out" / "00000010.png")), layouts.footage(1, 12)[10][0])
    assert "nothing is overwritten" in vseg(*command).err
