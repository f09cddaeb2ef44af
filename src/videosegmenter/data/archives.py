"""Images inside zip files, read without unpacking them."""

import os
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from videosegmenter.data.sources import Encoded, is_image_name
from videosegmenter.errors import UserError


@lru_cache(8)
def _opened(path: str, version: int, process: int) -> ZipFile:
    """Open a zip once for each process: after a fork, the file's position would be shared."""
    try:
        return ZipFile(path)
    except BadZipFile as error:
        raise UserError(f"{path} is not a whole zip file. Finish or repeat the download.") from error


def _archive(path: str) -> ZipFile:
    return _opened(path, os.stat(path).st_mtime_ns, os.getpid())


@dataclass(frozen=True, slots=True)
class ZipMember(Encoded):
    """An image file in a zip."""

    archive: str
    name: str

    def __str__(self) -> str:
        return f"{self.archive}/{self.name}"

    def read(self) -> bytes:
        try:
            return _archive(self.archive).read(self.name)
        except (BadZipFile, zlib.error, EOFError) as error:
            raise UserError(f"{self} is damaged. Download the zip again.") from error

    def stamp(self) -> bytes:
        entry = _archive(self.archive).getinfo(self.name)
        return f"{entry.CRC} {entry.file_size}".encode()


def images_in_zip(archive: Path, folder: str) -> dict[str, ZipMember]:
    """Map the stem of each image at any depth below `folder` to its member. A zip that does not exist is empty."""
    if not archive.is_file():
        return {}
    path, found = str(archive), {}
    for member in _archive(path).namelist():
        if member.startswith(f"{folder}/") and is_image_name(name := member.rpartition("/")[2]):
            found[name.rpartition(".")[0]] = ZipMember(path, member)
    return found
