"""The image files of a competition, loose or zipped, and which one a table's cell names."""

import os
import re
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from kagglebot.errors import InputError
from kagglebot.walking import files_under

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
ROLES = ("train", "test")


class ImageFile(NamedTuple):
    name: str
    """Its path in the competition's folder, through any zip."""
    path: str
    entry: str | None
    """Its name in the zip at `path`."""
    size: int
    stamp: int
    """Changes when its content does."""

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def likeness(self) -> tuple[object, ...]:
        return role_of(self.folder), self.name.rpartition("/")[2], self.size


Index = dict[str, list[ImageFile]]


class Library:
    def __init__(self, files: Sequence[ImageFile]) -> None:
        self.files = files

    @classmethod
    def under(cls, folder: Path, places: Sequence[str] | None) -> "Library":
        """`places` are the folders or zips in it to look in."""
        for place in places or ():
            if not (folder / place).exists():
                raise InputError(f"kagglebot.toml names {place!r} as `images`, but {folder} has no such folder or zip.")
        found = sorted({file for place in places or [""] for file in _walk(folder, folder / place)})
        loose = {file.likeness for file in found if not file.entry}  # a zip may lie beside what was unpacked from it
        needed = {file.path for file in found if file.entry and file.likeness not in loose}
        return cls([file for file in found if not file.entry or file.path in needed])

    def for_role(self, role: str) -> "Library":
        """Without the other role's folders, where the same names may stand for other images."""
        return Library([file for file in self.files if role_of(file.folder) in (role, None)])

    def matches(self, cell: str) -> list[ImageFile]:
        """The closest: by its whole name, else with any extension, else with any leading zeros."""
        folders, _, name = _plain(cell).replace("\\", "/").rpartition("/")
        found = self._by_name.get(name) or self._by_stem.get(stem := _stem(name)) or self._by_number.get(_number(stem))
        inside = [part for part in folders.split("/") if part not in ("", ".", "..")]
        if found and inside and inside[-1] in self._folder_names:  # cat/12.jpg is never dog/12.jpg
            found = [one for one in found if _plain(one.folder).rpartition("/")[2] == inside[-1]]
        while found and len(found) > 1 and inside:  # a path may start anywhere, such as /kaggle/input
            if narrowed := [one for one in found if f"/{_plain(one.folder)}".endswith("/" + "/".join(inside))]:
                return narrowed
            inside.pop(0)
        return found or []

    def find(self, cell: str) -> ImageFile | None:
        if len(found := self.matches(cell)) > 1:
            raise InputError(
                f"{cell!r} could name {found[0].name} or {found[1].name}. "
                "Remove one, or list the folders to use as `images` in kagglebot.toml."
            )
        return found[0] if found else None

    @cached_property
    def _folder_names(self) -> set[str]:
        return {_plain(folder).rpartition("/")[2] for folder in {file.folder for file in self.files}}

    @cached_property
    def _by_name(self) -> Index:
        return _indexed(((file.name.rpartition("/")[2], [file]) for file in self.files), _plain)

    @cached_property
    def _by_stem(self) -> Index:
        return _indexed(self._by_name.items(), _stem)

    @cached_property
    def _by_number(self) -> Index:
        return _indexed(self._by_stem.items(), _number)


def _indexed(named: Iterable[tuple[str, list[ImageFile]]], key: Callable[[str], str]) -> Index:
    index: Index = defaultdict(list)
    for name, files in named:
        index[key(name)] += files
    return index


@cache
def role_of(folder: str) -> str | None:
    """By the outermost folder that says, because a class may be named test_tube."""
    for part in folder.split("/"):
        said = [role for role in ROLES if re.search(rf"(?<![A-Za-z])(?i:{role})|{role.title()}", part)]
        if len(said) == 1:
            return said[0]
    return None


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower()


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if name.endswith(IMAGE_SUFFIXES) else name


def _number(stem: str) -> str:
    """A spreadsheet drops an id's leading zeros, and an array adds .0."""
    return whole[1] if (whole := re.fullmatch(r"0*(\d+)(?:\.0)?", stem)) else stem


def _is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES) and not re.search(r"(^|/)(\.[^/]|__MACOSX/)", name)


def _walk(top: Path, place: Path) -> Iterator[ImageFile]:
    prefix = str(top / "x")[:-1]
    for path, facts in files_under(place):
        name = path.removeprefix(prefix).replace(os.sep, "/")
        if _is_image(name):
            yield ImageFile(name, path, None, facts.st_size, facts.st_mtime_ns)
        elif re.search(r"(^|/)[^./][^/]*(?<!\.[ct]sv)\.zip$", name, re.IGNORECASE):
            yield from _zipped(Path(path), name)


def _zipped(path: Path, name: str) -> Iterator[ImageFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
    except zipfile.BadZipFile as error:
        if role_of(name) is None:  # it may have nothing to do with the competition
            return
        raise InputError(f"{path} is not a whole zip archive ({error}). Fetch it again.") from None
    for entry in entries:
        if _is_image(inside := entry.filename.replace("\\", "/")):
            yield ImageFile(f"{name}/{inside}", str(path), entry.filename, entry.file_size, entry.CRC)
