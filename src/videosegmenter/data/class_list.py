"""`classes.yaml`: the user's classes, and what the pixels of their masks mean."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from videosegmenter.data.colours import Coding, Colour
from videosegmenter.data.index import Classes, spread_palette
from videosegmenter.data.labels import VOID, id_table
from videosegmenter.errors import UserError, suggest, validated
from videosegmenter.files import read_yaml
from videosegmenter.limits import MAX_CLASSES

_CLASS_KEYS = ("name", "id", "colour", "color")


class _Content(BaseModel, extra="forbid"):
    classes: list[Any] = []
    ignore: list[Any] | int | str | None = None
    masks: Literal["auto", "ids", "colours", "colors"] = "auto"
    stills: bool = False


@dataclass(frozen=True)
class ClassList:
    """A checked class list."""

    classes: Classes
    coding: Coding
    stills: bool  # the frames of a folder are unrelated pictures


def read_class_list(path: Path) -> ClassList:
    """Read and check the file."""
    if not path.is_file():
        raise UserError(f"{path} is missing. Write it, with a line such as: classes: [background, cat, dog]")
    content = read_yaml(path)
    try:
        return _class_list(validated(_Content, content), path)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _class_list(content: _Content, path: Path) -> ClassList:
    if not 2 <= len(content.classes) <= MAX_CLASSES:
        raise UserError(f"List 2 to {MAX_CLASSES} classes, the background included, not {len(content.classes)}.")
    names, ids, given = zip(*(_entry(entry, place) for place, entry in enumerate(content.classes)), strict=True)
    listed = [colour for colour in given if colour]
    if listed and len(listed) < len(names):
        raise UserError(f"The class '{names[given.index(None)]}' has no colour. Give every class one, or none.")
    ignored = [] if content.ignore is None else content.ignore if isinstance(content.ignore, list) else [content.ignore]
    void_ids = [_id(value, "ignore") for value in ignored if isinstance(value, int)]
    void_colours = [_colour(value, "ignore") for value in ignored if not isinstance(value, int)]
    _distinct(names, "name", "Rename one class.")
    _distinct(
        [*ids, *void_ids],
        "id",
        "Classes without an 'id' count from 0, and an ignored colour has its own brackets: [[0, 0, 0]].",
    )
    _distinct([list(colour) for colour in listed + void_colours], "colour", "Give each its own.")
    only_colours = content.masks in ("colours", "colors")
    if not listed and (only_colours or void_colours):
        raise UserError("Masks are to be read as colours, but the classes have none. Give every class a colour.")

    by_id = {value: i for i, value in enumerate(ids)} | dict.fromkeys(void_ids, VOID)
    by_colour = {colour: i for i, colour in enumerate(listed)} | dict.fromkeys(void_colours, VOID)
    remedy = f"Correct the mask, or list it in {path} under 'classes' or 'ignore'."
    if listed and content.masks == "auto":
        remedy += " If the masks hold only ids, or only colours, say so there: 'masks: ids' or 'masks: colours'."
    coding = Coding(
        None if only_colours else id_table(by_id), {} if content.masks == "ids" else by_colour, remedy=remedy
    )
    return ClassList(Classes(names, tuple(listed) or spread_palette(len(names))), coding, content.stills)


def _entry(entry: Any, place: int) -> tuple[str, int, Colour | None]:
    """Read one class: a name, or a mapping with a name, an id and a colour."""
    fields = entry if isinstance(entry, dict) else {"name": entry}
    where = f"class {place + 1} of the list"
    if unknown := [str(key) for key in fields if key not in _CLASS_KEYS]:
        raise UserError(f"Unknown key '{unknown[0]}' in {where}. {suggest(unknown[0], _CLASS_KEYS[:3])}")
    name = fields.get("name")
    if not (isinstance(name, str) and name.strip()):
        raise UserError(f"The name of {where} reads as {name!r}, which is not text. Write it in quotes.")
    colours = [_colour(fields[key], f"the class '{name}'") for key in ("colour", "color") if key in fields]
    if len(colours) > 1:
        raise UserError(f"The class '{name}' has both 'colour' and 'color'. Keep one.")
    return name, _id(fields.get("id", place), f"the class '{name}'"), colours[0] if colours else None


def _id(value: Any, where: str) -> int:
    if type(value) is not int or not 0 <= value < 2**16:
        raise UserError(f"The id {value!r} of {where} must be a whole number from 0 to 65535.")
    return value


def _colour(value: Any, where: str) -> Colour:
    if isinstance(value, str) and re.fullmatch("#[0-9a-fA-F]{6}", value):
        value = list(bytes.fromhex(value[1:]))
    if not (isinstance(value, list) and len(value) == 3 and all(type(v) is int and 0 <= v <= 255 for v in value)):
        raise UserError(f'{value!r} in {where} is not a colour. Write [128, 64, 0], or "#804000" with its quotes.')
    return value[0], value[1], value[2]


def _distinct(values: Sequence[Any], kind: str, remedy: str) -> None:
    value, count = max(Counter(map(repr, values)).items(), key=lambda item: item[1], default=("", 0))
    if count > 1:
        raise UserError(f"The {kind} {value} is used {count} times. {remedy}")
