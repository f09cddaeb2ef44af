"""SynPick, in the BOP layout of its generator and in the flat layout of SynpickVP."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from videosegmenter.data.index import Classes, Frame, Index, Video, spread_palette
from videosegmenter.data.labels import IdMask, Label, id_table, mask_values
from videosegmenter.data.sources import File, Missing, images_in, subfolders
from videosegmenter.errors import UserError

NAMES = (
    "background master_chef_can cracker_box sugar_box tomato_soup_can mustard_bottle tuna_fish_can pudding_box "
    "gelatin_box potted_meat_can banana pitcher_base bleach_cleanser bowl mug power_drill wood_block scissors "
    "large_marker large_clamp extra_large_clamp foam_brick gripper"
)
FLAT = Classes(tuple(NAMES.split()), spread_palette(23))
BOP = Classes(FLAT.names[:-1], FLAT.palette[:-1])  # the gripper is background there


@dataclass(frozen=True, slots=True)
class VisibleMasks:
    """One binary mask per object. A file's second number is the object's place in `scene_gt.json`, not its class."""

    stem: str
    objects: bytes  # class ids
    image: File

    def __str__(self) -> str:
        return f"{self.stem}_*.png"

    def _files(self) -> list[File]:
        return [File(f"{self.stem}_{place:06d}.png") for place in range(len(self.objects))]

    def stamp(self) -> bytes:
        return self.objects + b"".join(file.stamp() for file in self._files())

    def read(self) -> np.ndarray:
        parts = [mask_values(file) for file in self._files()]
        mask = np.zeros(parts[0].shape if parts else self.image.rgb().shape[:2], np.uint8)
        for file, part, class_id in zip(self._files(), parts, self.objects, strict=True):
            if part.shape != mask.shape:
                raise UserError(f"{file} differs in size from the frame's other masks. Restore it from the download.")
            mask[part > 0] = class_id
        return mask


def _episode(
    name: str, images: Mapping[int, File], labels: Mapping[int, Label], image_path: str, label_path: str
) -> Video:
    """Every frame from the first to the last is expected, each with a label. The paths end before the frame number."""
    numbers, frames = images.keys() | labels.keys(), []
    for number in range(min(numbers), max(numbers) + 1):
        label = labels.get(number) or (Missing(f"{label_path}{number:06d}.png") if number in images else None)
        image = images.get(number) or Missing(f"{image_path}{number:06d}.jpg")
        frames.append(Frame(number, f"{name}_{number:06d}", image, label))
    return Video(name, frames)


def _numbered(folder: Path, pattern: str) -> dict[str, dict[int, File]]:
    """Group a folder's images by episode and frame number, the two groups of `pattern`."""
    episodes: dict[str, dict[int, File]] = defaultdict(dict)
    for stem, file in images_in(folder).items():
        if not (match := re.fullmatch(pattern, stem)):
            raise UserError(f"{file} is not numbered as SynPick's frames are. Rename or remove it.")
        episodes[match[1]][int(match[2])] = file
    return episodes


def _id_masks(files: Mapping[int, File], classes: Classes) -> dict[int, Label]:
    table = id_table({i: i for i in range(len(classes.names))})
    return {number: IdMask(file, table) for number, file in files.items()}


def flat_index(folder: Path, classes: Classes) -> Index:
    """Index `rgb/` and `masks/`, which all episodes share."""
    images, masks = (_numbered(folder / kind, r"(\d+)_(\d{1,6})") for kind in ("rgb", "masks"))
    videos = [
        _episode(
            name, images[name], _id_masks(masks[name], classes), f"{folder}/rgb/{name}_", f"{folder}/masks/{name}_"
        )
        for name in sorted(images.keys() | masks.keys())
    ]
    return Index(classes, videos)


def _bop_scene(scene: Path) -> Video:
    images = _numbered(scene / "rgb", r"()(\d{1,6})")[""]
    if masks := _numbered(scene / "class_index_masks", r"()(\d{1,6})")[""]:
        return _episode(scene.name, images, _id_masks(masks, BOP), f"{scene}/rgb/", f"{scene}/class_index_masks/")
    listing = File(str(scene / "scene_gt.json"))
    content = listing.read()
    try:
        objects = {
            int(number): [int(item["obj_id"]) for item in items] for number, items in json.loads(content).items()
        }
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{listing} is not a BOP list of objects. Restore it from the download.") from error
    labels: dict[int, Label] = {}
    for number, ids in objects.items():
        if strangers := set(ids) - set(range(len(BOP.names))):
            raise UserError(
                f"{listing}: obj_id {min(strangers)} of frame {number} is not in the class list. Correct it."
            )
        image = images.get(number, File(f"{scene}/rgb/{number:06d}.jpg"))
        labels[number] = VisibleMasks(f"{scene}/mask_visib/{number:06d}", bytes(ids), image)
    if not (images or labels):
        raise Missing(f"{scene}/rgb/000000.jpg").error()
    return _episode(scene.name, images, labels, f"{scene}/rgb/", f"the entry in {listing} for mask_visib/")


def index(root: Path, split: str) -> Index:
    """Tell the layout from the folders that are there."""
    for folder in (root / "processed" / split, root / split):
        if (folder / "rgb").is_dir() or (folder / "masks").is_dir():
            return flat_index(folder, FLAT)
    if scenes := subfolders(root / split):
        return Index(BOP, [_bop_scene(scene) for scene in scenes])
    raise UserError(
        f"{root} holds neither processed/{split}/rgb/ nor {split}/<scene>/rgb/. Point data.root at SynPick."
    )


COMPONENT = index
