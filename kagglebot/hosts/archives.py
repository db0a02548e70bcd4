"""Unpacking a download that we cannot trust to be whole or harmless."""

import shutil
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from kagglebot.errors import KagglebotError

MAX_NESTING = 4


def unpack(archive: Path, folder: Path, depth: int = 0) -> None:
    """Extract a zip, and the zips inside it, checking every file's CRC."""
    if depth > MAX_NESTING:
        raise KagglebotError(f"{archive.name} lies in archives nested over {MAX_NESTING} deep, so it was refused.")
    try:
        with zipfile.ZipFile(archive) as source:
            entries = [entry for entry in source.infolist() if not entry.filename.startswith("__MACOSX/")]
            _refuse_unsafe(archive, entries)
            if depth and _would_spill(archive, entries, folder):
                folder = folder / archive.stem
            extracted = [Path(source.extract(entry, folder)) for entry in entries]
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise KagglebotError(f"{archive.name} is not a whole zip archive ({error}). Fetch it again.") from None
    except (NotImplementedError, RuntimeError) as error:  # an exotic compression, or a password
        raise KagglebotError(f"{archive.name} cannot be opened ({error}). Unpack it yourself into a folder.") from None
    for inner in dict.fromkeys(extracted):
        if inner.suffix.lower() == ".zip" and inner.is_file():
            unpack(inner, inner.parent, depth + 1)
            inner.unlink()


def _refuse_unsafe(archive: Path, entries: list[zipfile.ZipInfo]) -> None:
    for entry in entries:
        path = PureWindowsPath(entry.filename)  # reads both kinds of slash, and drives
        if path.anchor or ".." in path.parts:
            raise KagglebotError(f"{archive.name} was refused: {entry.filename!r} points outside its folder.")
    needed, free = sum(entry.file_size for entry in entries), shutil.disk_usage(archive.parent).free
    if needed > free:
        raise OSError(f"{archive.name} unpacks to {needed / 1e9:.1f} GB, but only {free / 1e9:.1f} GB of disk is free")


def _would_spill(archive: Path, entries: list[zipfile.ZipInfo], folder: Path) -> bool:
    """Whether an inner archive needs a folder of its own, so as not to mix with or replace its neighbours."""
    tops = {entry.filename.split("/")[0] for entry in entries}
    return len(tops) > 1 or any((folder / top).exists() for top in tops)
