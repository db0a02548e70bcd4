"""Keeping what was made of a competition's files, until a file, a setting or a library changes."""

import hashlib
import os
import pickle
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Self, TypeVar

from kagglebot.errors import KagglebotError
from kagglebot.machine import need_disk, need_memory
from kagglebot.walking import files_under
from kagglebot.workspace import Workspace, make_private

_LIBRARIES = ("holidays", "lightgbm", "numpy", "pandas", "pillow", "pyarrow", "scikit-learn")
_ROOM_TO_LEAVE = 1e9
Value = TypeVar("Value")


@dataclass(frozen=True)
class Remembered:
    folder: Path
    key: str | None
    """It covers the files' inodes and times of change, so a pickle from another machine is never loaded."""
    source_bytes: int

    @classmethod
    def of(cls, workspace: Workspace, competition: str, folder: Path, named: Sequence[Path], settings: object) -> Self:
        """`named` are the files and folders that settings name, which may lie anywhere."""
        # The folder may be the workspace, which every run writes to.
        written = (workspace.runs(competition), workspace.ledger.parent)
        ours = tuple(f"{one}{os.sep}" for one in written if not folder.is_relative_to(one))
        files = [one for one in files_under(folder) if not one[0].startswith(ours)]
        files += [one for place in named for one in files_under(place)]
        stamps = [
            (path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino)
            for path, facts in (*files, *files_under(Path(__file__).parent))
        ]
        key = repr((sorted(stamps), settings, list(map(metadata.version, _LIBRARIES))))
        size = sum(facts.st_size for _, facts in files)
        return cls(workspace.decoded(competition), hashlib.sha256(key.encode()).hexdigest()[:32], size)

    def get(
        self, name: str, make: Callable[[], Value], is_whole: Callable[[Value], bool] = lambda value: True
    ) -> Value:
        if self.key is None:
            return make()
        path = self.folder / f"{name}-{self.key}.pickle"
        # Absent, or damaged in any way.
        with suppress(Exception), path.open("rb") as file:
            need_memory(path.stat().st_size, name)
            if is_whole(value := pickle.load(file)):
                return value
        value, draft = make(), self.folder / f"{name}-{uuid.uuid4().hex}.part"
        with suppress(OSError, MemoryError, KagglebotError):  # it only saves time
            try:
                for stale in make_private(self.folder).glob(f"{name}-*"):
                    stale.unlink()
                with draft.open("wb") as file:
                    pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
                need_disk(self.folder, _ROOM_TO_LEAVE, name)
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
        return value
