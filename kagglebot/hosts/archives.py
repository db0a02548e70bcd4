"""Unpacking a download that we cannot trust to be whole or harmless."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from kagglebot.errors import KagglebotError
from kagglebot.machine import need_disk

MAX_NESTING = 4
MOST_EXPANSION = 300
"""Times the download's size, once past a gigabyte. A table that is nearly all zeros reaches about 100."""
MOST_FILES = 5_000_000


@dataclass
class _Room:
    """What a download and the archives in it may still unpack to."""

    size: float
    files: int


def unpack(archive: Path, folder: Path, depth: int = 0, room: _Room | None = None) -> None:
    """Extract a zip, and the zips inside it, checking every file's CRC."""
    if depth > MAX_NESTING:
        raise KagglebotError(f"{archive.name} lies in archives nested over {MAX_NESTING} deep, so it was refused.")
    room = room or _Room(max(MOST_EXPANSION * archive.stat().st_size, 1e9), MOST_FILES)
    try:
        with zipfile.ZipFile(archive) as source:
            entries = [entry for entry in source.infolist() if not entry.filename.startswith("__MACOSX/")]
            _refuse_unsafe(archive, entries, room)
            folder.mkdir(parents=True, exist_ok=True)
            need_disk(folder, sum(entry.file_size for entry in entries), f"Unpacking {archive.name}")
            if depth and _would_spill(entries, folder):
                folder = folder / archive.stem
            extracted = [Path(source.extract(entry, folder)) for entry in entries]
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise KagglebotError(f"{archive.name} is not a whole zip archive ({error}). Fetch it again.") from None
    except (NotImplementedError, RuntimeError) as error:  # an exotic compression, or a password
        raise KagglebotError(f"{archive.name} cannot be opened ({error}). Unpack it yourself into a folder.") from None
    for inner in dict.fromkeys(extracted):
        if inner.suffix.lower() == ".zip" and inner.is_file():
            unpack(inner, inner.parent, depth + 1, room)
            inner.unlink()


def _refuse_unsafe(archive: Path, entries: list[zipfile.ZipInfo], room: _Room) -> None:
    room.size -= sum(entry.file_size for entry in entries)
    room.files -= len(entries)
    if room.size < 0 or room.files < 0:
        limit = f"{MOST_EXPANSION} times the download's size" if room.size < 0 else f"{MOST_FILES:,} files"
        raise KagglebotError(
            f"{archive.name} was refused: it unpacks to over {limit}. If you trust it, unpack it yourself."
        )
    for entry in entries:
        path = PureWindowsPath(entry.filename)  # reads both kinds of slash, and drives
        if path.anchor or ".." in path.parts:
            raise KagglebotError(f"{archive.name} was refused: {entry.filename!r} points outside its folder.")


def _would_spill(entries: list[zipfile.ZipInfo], folder: Path) -> bool:
    """Whether an inner archive needs a folder of its own, so as not to mix with or replace its neighbours."""
    tops = {entry.filename.split("/")[0] for entry in entries}
    return len(tops) > 1 or any((folder / top).exists() for top in tops)
