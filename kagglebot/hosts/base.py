"""What the pipeline needs from a host."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

from kagglebot.ledger.records import Listed, Standing, Verdict
from kagglebot.progress import Report


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes
    description: str


@dataclass(frozen=True)
class Allowance:
    left: int
    """Submissions that the team may still make today."""
    made: int
    """Valid submissions that it has ever made."""


class Host(Protocol):
    def fetch(self, report: Report) -> Path:
        """The folder that holds the competition's files, downloading them the first time."""

    def metric_name(self) -> str | None:
        """The host's own name for the metric, if it has one."""

    def takes_submissions(self) -> bool:
        """False for a host that has nothing to score against. Raises if it would refuse our file."""

    def takes_only_notebooks(self) -> bool:
        return False

    def deadline(self) -> datetime | None: ...

    def allowance(self) -> Allowance | None:
        """None if the host has none, or will not tell."""

    def is_prepared(self, content: bytes) -> bool:
        return True

    def prepare(self, content: bytes) -> None:
        """Whatever long work must come before the upload. It spends no submission."""
        return

    def upload(self, upload: Upload) -> str:
        """The first half of a submission, which spends nothing. Returns a token for the second."""

    def submit(self, token: str, upload: Upload) -> Verdict:
        """Raises UnansweredError only if the submission may have been made."""

    def verdict(self, ref: int) -> Verdict: ...

    def submissions(self) -> list[Listed]:
        """All of the team's, newest first."""

    def standing(self) -> Standing: ...

    def leaderboard(self) -> list[float]:
        """Every team's public score, best first."""
