import re
import unicodedata

import layouts
import numpy as np
import pytest
from layouts import FOLDER_CLASSES, FOLDER_COLOURS, save, save_indexed
from PIL import Image

from videosegmenter.data.index import load_index
from videosegmenter.errors import UserError

IMAGE, MASK = layouts.footage(0, 1)[0]
PAINTED = np.array(FOLDER_COLOURS, np.uint8)[MASK]
OPAQUE = np.full_like(MASK, 255)
NAMES_ONLY = "classes: [a, b, c, d, e]\n"


def one_frame(root, classes, write_mask, write_image=lambda path: save(path, IMAGE)):
    (root / "classes.yaml").write_bytes(classes if isinstance(classes, bytes) else classes.encode())
    (root / "splits.yaml").write_text("val: [v]")
    for kind, write in (("videos", write_image), ("masks", write_mask)):
        (root / kind / "v").mkdir(parents=True, exist_ok=True)
        write(root / kind / "v" / "1.png")
    return load_index("folder", root, "val").labelled()[0].read()


def turned(path, array):
    exif = Image.Exif()
    exif[0x0112] = 6  # shown a quarter turn clockwise
    save(path, np.rot90(array), exif=exif)


@pytest.mark.parametrize(
    ("classes", "write"),
    [
        (FOLDER_CLASSES, lambda path: save(path, MASK)),
        (FOLDER_CLASSES, lambda path: save(path, MASK.astype(np.uint16))),
        (FOLDER_CLASSES, lambda path: save(path, np.dstack([MASK, OPAQUE]))),
        (FOLDER_CLASSES, lambda path: save(path, PAINTED)),
        (FOLDER_CLASSES, lambda path: save(path, np.dstack([PAINTED, OPAQUE * (MASK > 0)]))),
        (FOLDER_CLASSES, lambda path: save_indexed(path, 4 - MASK, FOLDER_COLOURS[::-1])),
        (FOLDER_CLASSES, lambda path: turned(path, PAINTED)),
        (FOLDER_CLASSES + "masks: ids", lambda path: save_indexed(path, MASK, FOLDER_COLOURS[::-1])),
        (b"\xef\xbb\xbf" + FOLDER_CLASSES.replace("\n", "\r\n").encode(), lambda path: save(path, PAINTED)),
        (FOLDER_CLASSES.replace("colour", "color").encode("utf-16"), lambda path: save(path, PAINTED)),
        (NAMES_ONLY, lambda path: save_indexed(path, MASK, FOLDER_COLOURS)),
        (NAMES_ONLY, lambda path: save(path, np.dstack([MASK] * 3))),
        (
            f"classes: {[{'name': f'c{i}', 'id': 1000 * i} for i in range(5)]}",
            lambda path: save(path, MASK.astype(np.uint16) * 1000),
        ),
    ],
)
def test_masks_as_tools_save_them(tmp_path, classes, write):
    np.testing.assert_equal(one_frame(tmp_path, classes, write)[1], MASK)


@pytest.mark.parametrize(
    "classes", ["classes: [a, b]", "classes: [a, b]\nignore: 255", "classes: [a, {name: b, id: 255}]"]
)
def test_white_in_a_one_bit_mask_is_the_second_class(tmp_path, classes):
    np.testing.assert_equal(one_frame(tmp_path, classes, lambda path: save(path, MASK > 0))[1], MASK > 0)


def test_grey_rgba_and_turned_frames(tmp_path):
    def read(write):
        return one_frame(tmp_path, NAMES_ONLY, lambda path: save(path, MASK), write)[0]

    np.testing.assert_equal(read(lambda path: save(path, np.dstack([IMAGE, OPAQUE]))), IMAGE)
    np.testing.assert_equal(read(lambda path: turned(path, IMAGE)), IMAGE)
    np.testing.assert_equal(read(lambda path: save(path, IMAGE[..., 0])), np.dstack([IMAGE[..., 0]] * 3))


def stained(array, value):
    array = array.copy()
    array[0, :7] = value
    return array


@pytest.mark.parametrize(
    ("classes", "write", "words"),
    [
        (FOLDER_CLASSES, lambda path: save(path, stained(MASK, 9)), "the value 9 (7 pixels)"),
        (FOLDER_CLASSES, lambda path: save(path, stained(MASK.astype(np.uint16), 257)), "the value 257 (7 pixels)"),
        (FOLDER_CLASSES, lambda path: save(path, stained(PAINTED, (1, 2, 3))), "the colour [1, 2, 3] (7 pixels)"),
        (FOLDER_CLASSES, lambda path: save_indexed(path, MASK, [(i, 9, 9) for i in range(5)]), "'masks: ids'"),
        (FOLDER_CLASSES, lambda path: save(path, PAINTED, format="JPEG"), "is a JPEG"),
        (FOLDER_CLASSES, lambda path: save(path, np.dstack([0 * PAINTED, OPAQUE * (MASK > 0)])), "only transparency"),
        (FOLDER_CLASSES, lambda path: save(path, MASK[1:]), "is 96x63, but"),
        (NAMES_ONLY, lambda path: save(path, stained(0 * PAINTED, (0, 128, 0))), "the colour [0, 128, 0] (7 pixels)"),
        (NAMES_ONLY, lambda path: save(path, stained(MASK, 255)), "the value 255 (7 pixels)"),
    ],
)
def test_a_bad_mask_is_named_with_its_cause(tmp_path, classes, write, words):
    with pytest.raises(UserError, match=r"masks/v/1\.png.*" + re.escape(words)):
        one_frame(tmp_path, classes, write)


@pytest.mark.parametrize(
    ("classes", "words"),
    [
        ("clases: [a, b]", "Did you mean 'classes'"),
        ("classes: [a]", "2 to 255 classes"),
        ("classes: [a, a]", "The name 'a' is used 2 times"),
        ("classes: [no, yes]", "in quotes"),
        ("classes: [a, {name: b, colur: [1, 2, 3]}]", "Did you mean 'colour'"),
        ("classes: [a, {name: b, colour: [1, 2, 3]}]", "'a' has no colour"),
        ("classes:\n- a\n- name: b\n  colour: #ff0000", "with its quotes"),
        ("classes: [a, {name: b, colour: [1, 2, 300]}]", "not a colour"),
        ("classes: [a, {name: b, id: 0}]", "The id 0 is used 2 times"),
        ("classes: [a, b]\nignore: [0, 0, 0]", "its own brackets"),
        ("classes: [a, b]\nmasks: colours", "the classes have none"),
        (FOLDER_CLASSES.replace("255, 255, 255", "0, 0, 0"), "The colour [0, 0, 0] is used 2 times"),
    ],
)
def test_a_bad_class_list_is_explained(tmp_path, classes, words):
    with pytest.raises(UserError, match=r"classes\.yaml.*" + re.escape(words)):
        one_frame(tmp_path, classes, lambda path: save(path, MASK))


def test_frames_sort_naturally_and_masks_find_their_frame(tmp_path):
    layouts.folder(tmp_path)
    (walk,), (film,) = (load_index("folder", tmp_path, split).videos for split in ("train", "val"))
    assert [[frame.name for frame in run] for run in walk.runs()] == [[str(number) for number in range(1, 13)]]
    image, mask = layouts.footage(1, 12)[10]
    np.testing.assert_equal(film.frames[10].read(), (image, layouts.with_void(mask, range(5), 255)))


def test_a_gap_in_the_numbers_ends_a_run_and_stills_have_no_runs(tmp_path):
    (layouts.folder(tmp_path) / "videos" / "a walk" / "6.png").unlink()
    assert [len(run) for run in load_index("folder", tmp_path, "train").videos[0].runs()] == [5, 6]
    (tmp_path / "classes.yaml").write_text(FOLDER_CLASSES + "stills: true", encoding="utf-8")
    assert [len(run) for run in load_index("folder", tmp_path, "train").videos[0].runs()] == [1] * 11


def test_a_changed_class_list_is_other_data(tmp_path):
    before = load_index("folder", layouts.folder(tmp_path), "val").digest()
    (tmp_path / "classes.yaml").write_text(FOLDER_CLASSES.replace("30, 30, 200", "30, 30, 201"), encoding="utf-8")
    assert load_index("folder", tmp_path, "val").digest() != before


def test_listed_splits(tmp_path):
    layouts.folder(tmp_path)
    (tmp_path / "masks" / "vidéo").rename(tmp_path / "masks" / unicodedata.normalize("NFD", "vidéo"))
    listing = tmp_path / "splits.yaml"
    listing.write_text("train: [vidéo]\nval: [a walk]", encoding="utf-8")
    assert len(load_index("folder", tmp_path, "train").labelled()) == 2
    for text, words in {
        "train: [new]\nval: [new]": "in both",
        "val: [a wlak]": "mean 'a walk'",
        "val: [001]": "quotes",
    }.items():
        listing.write_text(text)
        with pytest.raises(UserError, match=words):
            load_index("folder", tmp_path, "val")


def test_a_single_video_is_cut_in_time_with_a_gap(tmp_path, capsys):
    layouts.write_film(tmp_path / "videos" / "only.mp4", [IMAGE] * 101)
    (tmp_path / "classes.yaml").write_text(NAMES_ONLY)
    for number in range(0, 101, 10):
        save(tmp_path / "masks" / "only" / f"{number}.png", MASK)
    train, val = (load_index("folder", tmp_path, split) for split in ("train", "val"))
    assert [frame.number for frame in train.labelled()] == list(range(0, 61, 10))
    assert [frame.number for frame in val.labelled()] == [80, 90, 100]
    assert (train.videos[0].frames[-1].number, val.videos[0].frames[0].number) == (69, 75)
    assert "second video" in capsys.readouterr().err
    save(tmp_path / "masks" / "only" / "101.png", MASK)
    with pytest.raises(UserError, match=r"101\.png.*from 0 to 100"):
        load_index("folder", tmp_path, "val")
