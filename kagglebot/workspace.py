"""Where a user's files live, and how they are written."""

import os
import uuid
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Workspace:
    root: Path

    @property
    def settings(self) -> Path:
        return self.root / "kagglebot.toml"

    @property
    def recipes(self) -> Path:
        return self.root / "ensembles"

    @property
    def ledger(self) -> Path:
        return self.root / "submissions" / "ledger.db"

    def data(self, competition: str) -> Path:
        return self.root / "data" / competition

    def runs(self, competition: str) -> Path:
        return self.root / "runs" / competition

    def imported(self, competition: str) -> Path:
        return self.runs(competition) / "imported"

    def dataset(self, owner: str, name: str) -> Path:
        return self.root / "data" / ".datasets" / owner / name

    def decoded(self, competition: str) -> Path:
        return self.root / "data" / ".decoded" / competition

    def submissions(self, competition: str) -> Path:
        return self.root / "submissions" / competition

    def kept(self, competition: str) -> Path:
        return self.submissions(competition) / "kept"

    def shorten(self, path: Path) -> str:
        """A path that still holds after the workspace is moved, if it lies inside it."""
        path, root = path.resolve(), self.root.resolve()
        return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def make_private(folder: Path) -> Path:
    """Create a folder that git ignores: Kaggle's rules forbid republishing competition data."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / ".gitignore").exists():
        write_atomically(folder / ".gitignore", b"*\n")  # an empty one, left by a full disk, would hide nothing
    return folder


def write_atomically(path: Path, content: bytes) -> None:
    """Afterwards `path` is whole or as it was, whatever interrupts the write."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
