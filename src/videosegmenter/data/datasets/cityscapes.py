"""Cityscapes, as its zips unpack."""

from pathlib import Path

from videosegmenter.data.index import Classes, Frame, Index, Video
from videosegmenter.data.labels import VOID, IdMask, id_table
from videosegmenter.data.sources import File, Missing, Source, images_in, subfolders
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
STILLS, SEQUENCES = "leftImg8bit_trainvaltest.zip", "leftImg8bit_sequence_trainvaltest.zip"


def _files(root: Path, kind: str, split: str, suffix: str) -> dict[str, File]:
    """Map `city_sequence_frame` to the file with this suffix, over all cities."""
    cities = (images_in(city) for city in subfolders(root / kind / split))
    return {stem.removesuffix(suffix): file for city in cities for stem, file in city.items() if stem.endswith(suffix)}


def index(root: Path, split: str) -> Index:
    """Make one video of each annotated frame's snippet. Neighbours are found by number, since it is not always 19."""
    stills = _files(root, "leftImg8bit", split, "_leftImg8bit")
    sequences = _files(root, "leftImg8bit_sequence", split, "_leftImg8bit")
    labels = _files(root, "gtFine", split, "_gtFine_labelIds")
    if not (stills or sequences):
        raise UserError(f"{root / 'leftImg8bit' / split} has no images. Download {STILLS} and unpack it in {root}.")
    if not labels and (split != "test" or not stills):
        raise UserError(
            f"{root / 'gtFine' / split} has no labels. Download gtFine_trainvaltest.zip and unpack it in {root}."
        )

    def image(stem: str, kind: str, download: str) -> Source:
        path = root / kind / split / stem.split("_")[0] / f"{stem}_leftImg8bit.png"
        return stills.get(stem) or sequences.get(stem) or Missing(str(path), f"Restore it from {download}.")

    videos = []
    for stem in sorted(labels.keys() | stills.keys()):
        if split != "test" and stem not in labels:
            path = root / "gtFine" / split / stem.split("_")[0] / f"{stem}_gtFine_labelIds.png"
            raise Missing(str(path), "Restore it from gtFine_trainvaltest.zip.").error()
        recording, _, digits = stem.rpartition("_")
        annotated, frames = int(digits), []
        for number in (annotated + offset for offset in (SNIPPET if sequences else [0]) if annotated + offset >= 0):
            name = f"{recording}_{number:06d}"
            if number == annotated:
                label = None if split == "test" else IdMask(labels[stem], TABLE)
                frames.append(Frame(number, name, image(name, "leftImg8bit", STILLS), label))
            else:
                frames.append(Frame(number, name, image(name, "leftImg8bit_sequence", SEQUENCES)))
        videos.append(Video(stem, frames))
    return Index(CLASSES, videos, history_remedy=f"Download {SEQUENCES} and unpack it in {root}")


COMPONENT = index
