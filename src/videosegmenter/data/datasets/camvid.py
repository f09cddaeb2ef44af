"""CamVid with 11 classes, in SegNet's layout or from the original 32 colours."""

import re
from collections import defaultdict
from pathlib import Path

from videosegmenter.data.colours import CodedMask, Coding
from videosegmenter.data.index import Classes, Frame, Index, Video
from videosegmenter.data.labels import VOID, IdMask, Label, id_table
from videosegmenter.data.rules import ResultFormat, Rules
from videosegmenter.data.sources import File, Missing, images_in
from videosegmenter.errors import UserError

COLOURS = {
    "sky": (128, 128, 128),
    "building": (128, 0, 0),
    "pole": (192, 192, 128),
    "road": (128, 64, 128),
    "pavement": (60, 40, 222),
    "tree": (128, 128, 0),
    "sign": (192, 128, 128),
    "fence": (64, 64, 128),
    "car": (64, 0, 128),
    "pedestrian": (64, 64, 0),
    "bicyclist": (0, 128, 192),
}
CLASSES = Classes(tuple(COLOURS), tuple(COLOURS.values()))
TABLE = id_table({i: i for i in range(11)} | {11: VOID})
GROUPS = {  # the original colours of each class
    "sky": [(128, 128, 128)],
    "building": [(128, 0, 0), (192, 0, 128), (0, 128, 64), (64, 0, 64), (64, 192, 0)],
    "pole": [(192, 192, 128), (0, 0, 64)],
    "road": [(128, 64, 128), (128, 0, 192), (192, 0, 64)],
    "pavement": [(0, 0, 192), (64, 192, 128), (128, 128, 192)],
    "tree": [(128, 128, 0), (192, 192, 0)],
    "sign": [(192, 128, 128), (128, 128, 64), (0, 64, 64)],
    "fence": [(64, 64, 128)],
    "car": [(64, 0, 128), (64, 128, 192), (192, 128, 192), (192, 64, 128), (128, 64, 64)],
    "pedestrian": [(64, 64, 0), (192, 128, 64), (64, 0, 192), (64, 128, 64)],
    "bicyclist": [(0, 128, 192), (192, 0, 192)],
}
BY_COLOUR = {colour: CLASSES.names.index(name) for name, group in GROUPS.items() for colour in group}
ORIGINAL = Coding(TABLE, BY_COLOUR, other_colours=VOID)  # one of the original masks has stray colours
RULES = Rules(
    ResultFormat(coding=Coding(TABLE, BY_COLOUR | {COLOURS["pavement"]: 4, (0, 0, 0): VOID}, palette_is_colours=False))
)
STEP = 2  # val's 15 Hz; the other splits are one frame a second, so their frames are stills


def _place(stem: str, file: object) -> tuple[str, int]:
    if not (match := re.fullmatch(r"(.+)_f?(\d+)", stem)):
        raise UserError(f"{file} is not named like 0016E5_07959 (recording and frame). Rename or remove it.")
    return match[1], int(match[2])


def _customary_split(recording: str, number: int) -> str:
    if recording == "Seq05VD" or (recording == "0001TP" and number >= 8550):
        return "test"
    return "val" if recording == "0016E5" and 7959 <= number <= 8159 else "train"


def index(root: Path, split: str) -> Index:
    """Pair images and masks by stem, and group the frames by recording."""
    layouts = {f"{split}annot": split, f"{split}_labels": split, "LabeledApproved_full": "701_StillsRaw_full"}
    masks = next((name for name in layouts if (root / name).is_dir()), None)
    if masks is None:
        folder = root / (f"{split}annot" if (root / split).is_dir() else split)
        raise UserError(
            f"{folder} has no images. data.root must hold CamVid's {split}/ and {split}annot/, "
            "or the original 701_StillsRaw_full/ and LabeledApproved_full/."
        )
    pictures, suffix = layouts[masks], "" if masks.endswith("annot") else "_L"
    images = images_in(root / pictures)
    labels = {stem.removesuffix(suffix): file for stem, file in images_in(root / masks).items()}

    def label(file: File) -> Label:
        return CodedMask(file, ORIGINAL) if suffix else IdMask(file, TABLE)

    recordings = defaultdict(list)
    for stem, file in (images | labels).items():
        recording, number = _place(stem, file)
        if pictures == split or _customary_split(recording, number) == split:
            image = images.get(stem) or Missing(f"{root / pictures / stem}.png")
            truth = label(file) if stem in labels else Missing(f"{root / masks / stem}{suffix}.png")
            recordings[recording].append(Frame(number, stem, image, truth))
    videos = [Video(name, sorted(frames, key=lambda f: f.number), STEP) for name, frames in sorted(recordings.items())]
    return Index(CLASSES, videos, rules=RULES)


COMPONENT = index
