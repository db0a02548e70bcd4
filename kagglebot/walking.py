"""Going through a competition's folder. Light to import."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def files_under(place: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Each file's path and facts, through links but not through hidden folders or Python's own."""
    if place.is_file():
        yield str(place), place.stat()
    seen: set[str] = set()
    for folder, folders, names in os.walk(place, followlinks=True):
        if (real := os.path.realpath(folder)) in seen or (seen and "pyvenv.cfg" in names):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
        for name in names:
            with suppress(FileNotFoundError):  # a broken link
                yield (path := folder + os.sep + name), os.stat(path)  # noqa: PTH116 (a million Paths are slow)
