"""What later runs need of earlier ones: validation predictions, and the file that waits.

They are named by the file's tag, so a ledger that was rebuilt from Kaggle still finds them.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kagglebot.ensemble.scorecard import Scorecard
from kagglebot.ledger.records import Entry, Status
from kagglebot.workspace import make_private, write_atomically

_RECENT_RUNS = 20
"""Their predictions are kept in case the user submits one by hand."""


@dataclass(frozen=True)
class Kept:
    folder: Path

    def file(self, entry: Entry) -> Path:
        return self.folder / f"{entry.tag}.csv"

    def keep_file(self, entry: Entry, content: bytes) -> None:
        self._write(self.file(entry), content)

    def scorecard(self, entry: Entry, kind: str = "own") -> Scorecard | None:
        with suppress(Exception):  # absent, or damaged in any way
            return Scorecard.unpack(self._scorecard(entry, kind).read_bytes())
        return None

    def tags(self) -> set[str]:
        """Of the entries that have a scorecard."""
        return {path.name.split(".")[0] for path in self.folder.glob("kb-*.own.npz")}

    def keep_scorecard(self, entry: Entry, scorecard: Scorecard, kind: str = "own") -> None:
        self._write(self._scorecard(entry, kind), scorecard.pack())

    def tidy(self, history: list[Entry]) -> None:
        """The predictions of a file that was sent are kept for ever."""
        waiting = {entry.tag for entry in history if entry.waiting}
        sent = {entry.tag for entry in history if entry.submission_id and entry.status is not Status.FAILED}
        wanted = {".csv": waiting, ".npz": waiting | sent | {entry.tag for entry in history[-_RECENT_RUNS:]}}
        known = {entry.tag for entry in history}
        for path in self.folder.glob("kb-*"):
            if (tag := path.name.split(".")[0]) in known and tag not in wanted.get(path.suffix, known):
                path.unlink(missing_ok=True)

    def _scorecard(self, entry: Entry, kind: str) -> Path:
        return self.folder / f"{entry.tag}.{entry.basis}.{kind}.npz"

    def _write(self, path: Path, content: bytes) -> None:
        make_private(self.folder)
        write_atomically(path, content)
