"""UAVid: ten labelled 4K stills to a sequence, five seconds apart. The frames between them come from `images.mp4`."""

from pathlib import Path

from natsort import natsorted

from videosegmenter.data.colours import CodedMask, Coding
from videosegmenter.data.index import Classes, Frame, Index, Video
from videosegmenter.data.labels import id_table
from videosegmenter.data.rules import ResultFormat, Rules
from videosegmenter.data.sources import Missing, VideoFrame, images_in, subfolders
from videosegmenter.errors import UserError

COLOURS = {
    "clutter": (0, 0, 0),
    "building": (128, 0, 0),
    "road": (128, 64, 128),
    "static car": (192, 0, 192),
    "tree": (0, 128, 0),
    "low vegetation": (128, 128, 0),
    "human": (64, 64, 0),
    "moving car": (64, 0, 128),
}
CLASSES = Classes(tuple(COLOURS), tuple(COLOURS.values()))
CODING = Coding(  # the toolkit reads an unknown colour as clutter
    id_table({i: i for i in range(8)}), {colour: i for i, colour in enumerate(CLASSES.palette)}, other_colours=0
)
RULES = Rules(ResultFormat("{video}/Labels/{frame}.png", CLASSES.palette, CODING))


def _sequence(folder: Path, labelled: bool) -> Video:
    """A still's name is its number in the video."""
    images, labels, film = images_in(folder / "Images"), images_in(folder / "Labels"), folder / "images.mp4"
    frames = {}
    for stem in images.keys() | labels.keys() or ["000000"]:
        if not (stem.isdecimal() and len(stem) == 6):
            raise UserError(f"{images.get(stem) or labels[stem]} is not numbered like 000100. Rename or remove it.")
        label = CodedMask(labels[stem], CODING) if stem in labels else Missing(f"{folder}/Labels/{stem}.png")
        image = images.get(stem) or Missing(f"{folder}/Images/{stem}.png")
        frames[int(stem)] = Frame(int(stem), stem, image, label if labelled else None, submitted=True)
    if film.is_file():
        frames = {n: Frame(n, f"{n:06d}", VideoFrame(film, n)) for n in range(max(frames))} | frames
    return Video(folder.name, [frames[number] for number in sorted(frames)])


def index(root: Path, split: str) -> Index:
    """Index `uavid_{split}/`, or the folder as the toolkit renames it."""
    for name in (f"uavid_{split}", {"val": "valid"}.get(split, split), split):
        if sequences := natsorted(subfolders(root / name), key=lambda folder: folder.name):
            videos = [_sequence(folder, labelled=split != "test") for folder in sequences]
            return Index(CLASSES, videos, "Download the release that has each sequence's images.mp4", RULES)
    raise UserError(f"{root} has no uavid_{split}/seq*/. Point data.root at the folder that UAVid unpacks to.")


COMPONENT = index
