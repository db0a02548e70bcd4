"""What the pipeline needs from a host."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from kagglebot.ledger.records import Standing, Verdict
from kagglebot.progress import Report


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes
    description: str


class Host(Protocol):
    def fetch(self, report: Report) -> Path:
        """The folder that holds the competition's files, downloading them the first time."""

    def metric_name(self) -> str | None:
        """The host's own name for the metric, if it has one."""

    def takes_submissions(self) -> bool:
        """False for a host that has nothing to score against. Raises if it would refuse our file."""

    def send(self, upload: Upload) -> Verdict:
        """Raises UnansweredError only if the submission may have been made."""

    def verdict(self, ref: int) -> Verdict: ...

    def find(self, tag: str) -> list[Verdict]:
        """The team's submissions that have `tag` in their description."""

    def standing(self) -> Standing: ...
