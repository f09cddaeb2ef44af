"""The user's own data: `videos/`, `masks/<video>/` for some of their frames, `classes.yaml` and `splits.yaml`."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from natsort import natsorted

from videosegmenter.data.class_list import ClassList, read_class_list
from videosegmenter.data.colours import CodedMask
from videosegmenter.data.index import Frame, Index, Video
from videosegmenter.data.sources import File, Missing, VideoFrame, images_in, plain, subfolders, visible
from videosegmenter.errors import UserError, suggest
from videosegmenter.files import read_yaml
from videosegmenter.progress import say

VIDEO_SUFFIXES = (".mp4", ".mov", ".mkv", ".avi", ".webm", ".m4v", ".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".wmv")
VAL_SHARE = 5  # one in five
SMALLEST_GAP = 8  # frames between the train and val labels of a single video


def _pictures(folder: Path) -> dict[str, File]:
    return {plain(stem): file for stem, file in images_in(folder).items()}


def _number(stem: str) -> int | None:
    digits = re.findall(r"\d+", stem)
    return int(digits[-1]) if digits else None


def _footage(folder: Path) -> dict[str, Path]:
    """Map each video's name to its file or its folder of frames."""
    found: dict[str, Path] = {}
    for path in map(Path, visible(folder)):
        if path.is_dir() or path.suffix.lower() in VIDEO_SUFFIXES:
            name = plain(path.name if path.is_dir() else path.stem)
            if name in found:
                raise UserError(f"{found[name]} and {path} both claim to be the video '{name}'. Rename one.")
            found[name] = path
    return found


def _from_file(name: str, path: Path, masks: Mapping[str, CodedMask]) -> Video:
    """The last number in a mask's name is its frame, counted from 0."""
    from videosegmenter.video.seek import count_frames

    length = count_frames(path)
    frames = [Frame(number, f"{number:08d}", VideoFrame(path, number)) for number in range(length)]
    for stem, mask in masks.items():
        number = _number(stem)
        if number is None or number >= length:
            raise UserError(f"{mask} must be named by its frame's number in {path}, from 0 to {length - 1}. Rename it.")
        if frames[number].label:
            raise UserError(f"{frames[number].label} and {mask} both claim to be frame {number}. Remove one.")
        frames[number] = Frame(number, stem, frames[number].image, mask)
    return Video(name, frames)


def _from_folder(name: str, folder: Path, masks: Mapping[str, CodedMask], stills: bool) -> Video:
    """A mask has its frame's name. Where the names count evenly, a jump in them is a gap in the video."""
    images = _pictures(folder)
    stems = natsorted(images.keys() | masks.keys())
    numbers, step = [_number(stem) or 0 for stem in stems], 1
    steps = Counter(second - first for first, second in pairwise(numbers))
    if steps and min(steps) > 0 and 2 * steps[min(steps)] >= steps.total():
        step = min(steps)
    else:
        numbers = list(range(len(stems)))
    frames = []
    for number, stem in zip(numbers, stems, strict=True):
        remedy = f"Add the frame, or give {masks.get(stem)} the name of the frame that it labels."
        frames.append(Frame(number, stem, images.get(stem) or Missing(f"{folder / stem}.*", remedy), masks.get(stem)))
    return Video(name, frames, 0 if stills else step)


def _listed_splits(path: Path, names: Sequence[str]) -> dict[str, list[str]]:
    splits = {}
    seen: dict[str, str] = {}
    for split, videos in read_yaml(path).items():
        if not (isinstance(videos, list) and all(isinstance(video, str) for video in videos)):
            raise UserError(f"{path}: '{split}' must be a list of video names, with quotes around any like '001'.")
        splits[str(split)] = [plain(video) for video in videos]
        for video in splits[str(split)]:
            if video not in names:
                raise UserError(f"{path}: there is no video '{video}'. {suggest(video, names)}")
            if video in seen:
                raise UserError(f"{path}: '{video}' is in both '{seen[video]}' and '{split}'. Keep it in one split.")
            seen[video] = split
    return splits


def _default_splits(names: Sequence[str], labelled: Sequence[str]) -> dict[str, list[str]]:
    val = list(labelled[::-VAL_SHARE][::-1])
    train = [name for name in labelled if name not in val] or val
    return {"train": train, "val": val, "test": [name for name in names if name not in labelled]}


def _cut_in_time(video: Video, split: str, masks: Path) -> Video:
    """Give val the last fifth of the only video's labels, and train those that lie well before them."""
    numbers = [frame.number for frame in video.frames if frame.label]
    first_val = numbers[-math.ceil(len(numbers) / VAL_SHARE)]
    gap = max((numbers[-1] - numbers[0]) // 10, SMALLEST_GAP * video.step) if video.step else 0
    if numbers[0] >= first_val - gap:
        raise UserError(f"{masks} has too few masks to keep some apart for val. Label more frames, or a second video.")
    if split == "train":
        return Video(video.name, [frame for frame in video.frames if frame.number < first_val - gap], video.step)
    say(f"Only '{video.name}' has masks, so val is its last fifth. Label a second video for a fair score.")
    return Video(video.name, [frame for frame in video.frames if frame.number >= first_val - gap // 2], video.step)


def _video(root: Path, name: str, path: Path | None, files: Mapping[str, File], listing: ClassList) -> Video:
    masks = {stem: CodedMask(file, listing.coding) for stem, file in files.items()}
    if path and path.is_file():
        return _from_file(name, path, masks)
    return _from_folder(name, path or root / "videos" / name, masks, listing.stills)


def index(root: Path, split: str) -> Index:
    """Index the videos of one split."""
    listing, footage = read_class_list(root / "classes.yaml"), _footage(root / "videos")
    masks = {plain(folder.name): files for folder in subfolders(root / "masks") if (files := _pictures(folder))}
    if not masks:
        raise UserError(f"{root / 'masks'} has no masks. Save them as masks/<video>/<frame>.png.")
    if footage and (strangers := sorted(masks.keys() - footage.keys())):
        hint = suggest(strangers[0], footage)
        raise UserError(f"{root / 'masks' / strangers[0]} has no video of its name in {root / 'videos'}. {hint}")
    names, listed = natsorted(footage.keys() | masks.keys()), root / "splits.yaml"
    splits = _listed_splits(listed, names) if listed.exists() else _default_splits(names, natsorted(masks))
    if split not in splits:
        raise UserError(f"{root} has no split '{split}'. {suggest(split, splits)}")
    videos = [_video(root, name, footage.get(name), masks.get(name, {}), listing) for name in splits[split]]
    if len(masks) == 1 and not listed.exists() and split != "test":
        videos = [_cut_in_time(videos[0], split, root / "masks")]
    return Index(listing.classes, videos)


COMPONENT = index
