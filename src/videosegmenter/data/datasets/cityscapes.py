"""Cityscapes, from its zips or as they unpack."""

import re
from collections.abc import Mapping
from pathlib import Path

from videosegmenter.data.archives import images_in_zip
from videosegmenter.data.colours import Coding
from videosegmenter.data.index import Classes, Frame, Index, Video
from videosegmenter.data.labels import VOID, IdMask, InstanceMask, Label, id_table
from videosegmenter.data.rules import ResultFormat, Rules
from videosegmenter.data.sources import Encoded, File, Missing, Source, images_in, subfolders
from videosegmenter.errors import UserError

LABELS = {  # name: label id, colour
    "road": (7, (128, 64, 128)),
    "sidewalk": (8, (244, 35, 232)),
    "building": (11, (70, 70, 70)),
    "wall": (12, (102, 102, 156)),
    "fence": (13, (190, 153, 153)),
    "pole": (17, (153, 153, 153)),
    "traffic light": (19, (250, 170, 30)),
    "traffic sign": (20, (220, 220, 0)),
    "vegetation": (21, (107, 142, 35)),
    "terrain": (22, (152, 251, 152)),
    "sky": (23, (70, 130, 180)),
    "person": (24, (220, 20, 60)),
    "rider": (25, (255, 0, 0)),
    "car": (26, (0, 0, 142)),
    "truck": (27, (0, 0, 70)),
    "bus": (28, (0, 60, 100)),
    "train": (31, (0, 80, 100)),
    "motorcycle": (32, (0, 0, 230)),
    "bicycle": (33, (119, 11, 32)),
}
CLASSES = Classes(tuple(LABELS), tuple(colour for _, colour in LABELS.values()))
TABLE = id_table(dict.fromkeys(range(34), VOID) | {raw: i for i, (raw, _) in enumerate(LABELS.values())})
SNIPPET = range(-19, 11)  # frame numbers around an annotated one
STILLS, SEQUENCES, FINE = (f"{kind}_trainvaltest.zip" for kind in ("leftImg8bit", "leftImg8bit_sequence", "gtFine"))
CATEGORY_SIZES = {"flat": 2, "construction": 3, "object": 3, "nature": 2, "sky": 1, "human": 2, "vehicle": 6}
INSTANCE_SIZES = {  # the benchmark's constants, in pixels
    "person": 3462.4756337644,
    "rider": 3930.4788056518,
    "car": 12794.0202738185,
    "truck": 27855.1264367816,
    "bus": 35732.1511111111,
    "train": 67583.7075812274,
    "motorcycle": 6298.7200839748,
    "bicycle": 4672.3249222261,
}


def _frame_name(stem: str) -> str:
    """A result's name starts with `city_sequence_frame`, and may go on in any way."""
    match = re.match(r"[^_]+_\d{6}_\d{6}", stem)
    return match[0] if match else stem


RULES = Rules(
    ResultFormat(
        "{frame}.png",
        [raw for raw, _ in LABELS.values()],
        Coding(TABLE, remedy="Save Cityscapes' label ids (0 to 33) in one channel."),
        _frame_name,
    ),
    categories=[category for category, size in enumerate(CATEGORY_SIZES.values()) for _ in range(size)],
    instance_sizes={CLASSES.names.index(name): size for name, size in INSTANCE_SIZES.items()},
)


def _files(root: Path, kind: str, split: str, suffix: str) -> dict[str, Encoded]:
    """Map `city_sequence_frame` to the file with this suffix, over all cities. Unpacked files go first."""
    cities = (images_in(city) for city in subfolders(root / kind / split))
    folders: tuple[Mapping[str, Encoded], ...] = (
        images_in_zip(root / f"{kind}_trainvaltest.zip", f"{kind}/{split}"),
        *cities,
    )
    files = {
        stem.removesuffix(suffix): file for each in folders for stem, file in each.items() if stem.endswith(suffix)
    }
    if stranger := next((stem for stem in files if not stem.rpartition("_")[2].isdecimal()), None):
        raise UserError(f"{files[stranger]} is not named like aachen_000000_000019{suffix}.png. Rename or remove it.")
    return files


def index(root: Path, split: str) -> Index:
    """Make one video of each annotated frame's snippet. Neighbours are found by number, since it is not always 19."""
    stills = _files(root, "leftImg8bit", split, "_leftImg8bit")
    sequences = _files(root, "leftImg8bit_sequence", split, "_leftImg8bit")
    labels, instances = (_files(root, "gtFine", split, f"_gtFine_{kind}Ids") for kind in ("label", "instance"))
    if not (stills or sequences or labels):
        raise UserError(f"{root / 'leftImg8bit' / split} has no images. Download {STILLS} and {FINE} into {root}.")
    if not labels and (split != "test" or not stills):
        raise UserError(f"{root / 'gtFine' / split} has no labels. Download {FINE} into {root}.")

    def path(kind: str, stem: str, suffix: str) -> str:
        return f"{root}/{kind}/{split}/{stem.split('_')[0]}/{stem}_{suffix}.png"

    def image(stem: str, kind: str, download: str) -> Source:
        return (
            stills.get(stem)
            or sequences.get(stem)
            or Missing(path(kind, stem, "leftImg8bit"), f"Get it from {download}.")
        )

    def label(stem: str) -> Label:
        if stem not in labels:
            return Missing(path("gtFine", stem, "gtFine_labelIds"), f"Restore it from {FINE}.")
        if not instances:
            return IdMask(labels[stem], TABLE)
        return InstanceMask(
            labels[stem], TABLE, instances.get(stem) or File(path("gtFine", stem, "gtFine_instanceIds"))
        )

    videos = []
    for stem in sorted(labels.keys() | stills.keys()):
        recording, _, digits = stem.rpartition("_")
        annotated, frames = int(digits), []
        for number in (annotated + offset for offset in (SNIPPET if sequences else [0]) if annotated + offset >= 0):
            name = f"{recording}_{number:06d}"
            if number == annotated:
                truth = None if split == "test" else label(stem)
                frames.append(Frame(number, name, image(name, "leftImg8bit", STILLS), truth, submitted=True))
            else:
                frames.append(Frame(number, name, image(name, "leftImg8bit_sequence", SEQUENCES)))
        videos.append(Video(stem, frames))
    return Index(CLASSES, videos, f"Download {SEQUENCES} into {root}", RULES)


COMPONENT = index
