"""What one run leaves for the next: a card for each finished member, and the search's notebook.

Each is a file of its own, written atomically, so runs that share the folder need no lock.
"""

import os
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ValidationError

from kagglebot.training.members import Card, Member
from kagglebot.training.store import JobResult, Store
from kagglebot.workspace import make_private, write_atomically

MOST_IDLE = 64
"""Members that are kept for other recipes, seeds or data than the latest run's."""
_MOST_IDLE_BYTES = 2e9
_STRAY_SECONDS = 24 * 3600
"""A younger file with no card may belong to a run that is still going, or be reused by the next."""


class Notebook(BaseModel):
    draws: int = 0
    """It only rises, so a draw that failed or was pruned is never made again."""
    reseeded: set[str] = set()
    failures: dict[str, tuple[float, str]] = {}
    """By origin, the seconds that an entry had and why it was left out."""


@dataclass(frozen=True)
class Shelf:
    folder: Path

    def cards(self) -> list[Card]:
        """Those that can be read."""
        cards = []
        for path in sorted(self.folder.glob("*.member.json")):
            with suppress(FileNotFoundError, ValidationError):
                card = Card.model_validate_json(path.read_bytes())
                if path == self._path(card):
                    cards.append(card)
        return cards

    def results(self, card: Card) -> dict[int, JobResult]:
        """By fold, those of its jobs that can be read."""
        return {fold: stored for fold, key in card.jobs.items() if (stored := Store(self.folder).load(key))}

    def member(self, card: Card) -> Member | None:
        """None if any of its jobs is missing or damaged."""
        results = self.results(card)
        return Member(card, results, reused=True) if len(results) == len(card.jobs) else None

    def put(self, member: Member) -> None:
        if not member.was_cut:  # its jobs were not stored
            self._write(self._path(member.card), member.card)

    @cached_property
    def notebook(self) -> Notebook:
        try:
            return Notebook.model_validate_json(self._notebook_path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return Notebook()

    def save_notebook(self) -> None:
        self._write(self._notebook_path, self.notebook)

    def remove(self, unwanted: Collection[Card]) -> None:
        for card in unwanted:
            self._path(card).unlink(missing_ok=True)
        wanted = {key for card in self.cards() for key in card.jobs.values()} if unwanted else set()
        doomed = {key for card in unwanted for key in card.jobs.values()} - wanted
        for path in self.folder.glob("*.npz"):
            if path.stem in doomed:
                path.unlink(missing_ok=True)

    def tidy(self, in_use: Collection[Member]) -> None:
        """Bound the folder: keep the members in use, and the most recently used of the others."""
        used, cards, files = {member.card.id for member in in_use}, self.cards(), {}
        for path in self.folder.glob("*"):
            with suppress(FileNotFoundError):
                if path.name.split(".")[0] in used:
                    os.utime(path)
                files[path.name] = path.stat()
        idle = [card for card in cards if card.id not in used and self._path(card).name in files]
        idle.sort(key=lambda card: -files[self._path(card).name].st_mtime)
        size, unwanted = 0, []
        for place, card in enumerate(idle):
            size += sum(files[name].st_size for key in card.jobs.values() if (name := f"{key}.npz") in files)
            if place >= MOST_IDLE or size > _MOST_IDLE_BYTES:
                unwanted.append(card)
        self.remove(unwanted)
        claimed = {name for card in cards for name in (card.id, *card.jobs.values())}
        for name, facts in files.items():
            stray = name.endswith((".npz", ".member.json", ".part")) and name.split(".")[0] not in claimed
            if stray and time.time() - facts.st_mtime > _STRAY_SECONDS:
                (self.folder / name).unlink(missing_ok=True)

    def _write(self, path: Path, content: BaseModel) -> None:
        make_private(self.folder)
        write_atomically(path, content.model_dump_json().encode())

    def _path(self, card: Card) -> Path:
        return self.folder / f"{card.id}.member.json"

    @property
    def _notebook_path(self) -> Path:
        return self.folder / "search.json"
