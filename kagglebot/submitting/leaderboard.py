"""The last leaderboard that was seen, kept so that a report works offline. It has scores, and no names."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, FiniteFloat, ValidationError

from kagglebot.hosts.base import Host
from kagglebot.workspace import make_private, write_atomically

_FILE = "leaderboard.json"


class Leaderboard(BaseModel, frozen=True):
    time: datetime
    scores: list[FiniteFloat]
    """Best first."""

    @property
    def sign(self) -> int | None:
        """The metric's direction, which Kaggle tells in no other way."""
        return (self.scores[0] > self.scores[-1]) - (self.scores[0] < self.scores[-1]) or None


def keep_leaderboard(host: Host, folder: Path) -> None:
    if scores := host.leaderboard():
        board = Leaderboard(time=datetime.now(UTC), scores=scores)
        write_atomically(make_private(folder) / _FILE, board.model_dump_json().encode())


def kept_leaderboard(folder: Path) -> Leaderboard | None:
    with suppress(FileNotFoundError, ValidationError):
        board = Leaderboard.model_validate_json((folder / _FILE).read_bytes())
        return board if board.scores else None
    return None
