"""DAVIS at 480p: one foreground object against the background. The 2017 layout's objects are merged into one."""

from collections import defaultdict
from pathlib import Path, PurePosixPath

from videosegmenter.data.colours import Coding
from videosegmenter.data.index import Classes, Frame, Index, Video
from videosegmenter.data.labels import VOID, IdMask, id_table
from videosegmenter.data.rules import ResultFormat, Rules
from videosegmenter.data.sources import Missing, images_in, listed_lines, subfolders
from videosegmenter.errors import UserError, suggest

CLASSES = Classes(("background", "object"), ((0, 0, 0), (255, 64, 64)))
BINARY = id_table({value: min(value, 1) for value in range(256)})
OBJECTS = id_table({value: min(value, 1) for value in range(255)} | {255: VOID})
VAL = (
    "blackswan bmx-trees breakdance camel car-roundabout car-shadow cows dance-twirl dog drift-chicane drift-straight "
    "goat horsejump-high kite-surf libby motocross-jump paragliding-launch parkour scooter-black soapbox"
)
UNSTABLE = (  # occlusions or strong deformations make T meaningless here
    "bmx-bumps bmx-trees breakdance breakdance-flare dance-twirl dog dog-agility drift-chicane goat horsejump-high "
    "horsejump-low libby lucia mallard-fly motocross-jump motorbike paragliding parkour rollerblade scooter-gray "
    "soccerball swing tennis"
)
RULES = Rules(
    ResultFormat(values=(0, 255), coding=Coding(BINARY, {(0, 0, 0): 0}, other_colours=1, palette_is_colours=False)),
    objects=True,
    unstable_videos=frozenset(UNSTABLE.split()),
)


def _lists(root: Path) -> Path | None:
    """Find the folder of split lists: 2016's, or else 2017's. A copy of the annotations alone has neither."""
    return next((folder for name in ("480p", "2017") if (folder := root / "ImageSets" / name).is_dir()), None)


def _sequences(root: Path, split: str) -> dict[str, set[str]]:
    """Map the split's sequences to the frames that its list names, if it names any."""
    if split in ("fit", "holdout"):  # a fixed division of train, for choosing settings
        train = _sequences(root, "train")
        held_out = sorted(train)[1::5]
        return {name: frames for name, frames in train.items() if (name in held_out) == (split == "holdout")}
    if (lists := _lists(root)) is None:
        names = [folder.name for folder in subfolders(root / "Annotations" / "480p")]
        if not names:
            raise UserError(f"{root} has no Annotations/480p/. Point data.root at the folder that DAVIS unpacks to.")
        val = set(VAL.split()).intersection(names)
        official = {"train": set(names) - val, "val": val, "trainval": set(names)}
        return {name: set() for name in official.get(split, ())}
    if not (listing := lists / f"{split}.txt").is_file():
        known = ["fit", "holdout", *(path.stem for path in lists.glob("[!.]*.txt"))]
        raise UserError(f"{listing} is missing, so there is no split '{split}'. {suggest(split, known)}")
    sequences: dict[str, set[str]] = defaultdict(set)
    for line in listed_lines(listing):  # 2016 lists "/JPEGImages/480p/bear/00000.jpg /Annotations/...", 2017 "bear"
        path = PurePosixPath(line.split()[0])
        sequences[path.parent.name or line].update([path.stem] if path.parent.name else [])
    return sequences


def index(root: Path, split: str) -> Index:
    """Every frame has a mask, except in 2017's test splits."""
    table = OBJECTS if _lists(root) == root / "ImageSets" / "2017" else BINARY
    videos = []
    for name, listed in sorted(_sequences(root, split).items()):
        pictures, annotations = (root / kind / "480p" / name for kind in ("JPEGImages", "Annotations"))
        images, masks = images_in(pictures), images_in(annotations)
        stems = listed or images.keys() | masks.keys() or {"00000"}
        if strangers := [stem for stem in stems if not (stem.isdecimal() and len(stem) == 5)]:
            file = images.get(strangers[0]) or masks.get(strangers[0]) or f"'{strangers[0]}' of {name} in ImageSets"
            raise UserError(f"{file} is not numbered as DAVIS's frames are. Rename or remove it.")
        frames = []
        for number in range(int(min(stems)), int(max(stems)) + 1):
            stem = f"{number:05d}"
            if listed and stem not in listed:
                continue
            label = IdMask(masks[stem], table) if stem in masks else Missing(f"{annotations / stem}.png")
            image = images.get(stem) or Missing(f"{pictures / stem}.jpg")
            frames.append(Frame(number, stem, image, None if split.startswith("test") else label))
        videos.append(Video(name, frames))
    return Index(CLASSES, videos, rules=RULES)


COMPONENT = index
