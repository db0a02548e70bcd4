"""What the ledger holds."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any


class Status(StrEnum):
    NOT_SUBMITTED = "not submitted"
    WAITING = "waiting"  # the next run that submits will consider it
    UNCONFIRMED = "unconfirmed"  # recorded before sending; stays if the reply is lost
    FAILED = "failed"  # the host did not take it
    PENDING = "pending"
    COMPLETE = "complete"
    ERROR = "error"  # the host took it, but could not score it


ACCEPTED = {Status.PENDING, Status.COMPLETE, Status.ERROR}
NEVER_ARRIVED = "It never arrived."


class Bar(StrEnum):
    """What a run's file must clear to be sent."""

    NOT_WORSE = "not worse"
    BETTER = "better"


@dataclass(frozen=True)
class Verdict:
    """What a host says of a submission."""

    status: Status
    ref: int | None = None
    error: str | None = None
    public_score: float | None = None
    private_score: float | None = None


@dataclass(frozen=True)
class Listed:
    """One of the team's submissions, as the host lists it."""

    verdict: Verdict
    time: datetime | None
    file: str
    description: str
    submitted_by: str | None


@dataclass(frozen=True)
class Standing:
    rank: int | None = None
    teams: int | None = None

    @property
    def percentile(self) -> float | None:
        """The share of teams, in percent, that rank no higher."""
        return round(max(100 * (self.teams - self.rank + 1) / self.teams, 0), 2) if self.rank and self.teams else None


@dataclass(frozen=True)
class RunRecord:
    competition: str
    recipe: str
    seed: int
    data_hash: str
    device: str
    metric: str
    combiner: str
    validation_score: float
    validation_noise: float
    seconds: float
    file: str
    file_hash: str
    details: dict[str, Any]
    """Members with their settled parameters, scores and times; combiners; the rows validated on; versions."""
    waiting: Bar | None = None


@dataclass(frozen=True)
class Notebook:
    """One push to Kaggle. It is `pending` until its output has been taken."""

    id: int
    competition: str
    time: str
    purpose: str
    errand: str
    """Says whether a later run wants the same."""
    script_hash: str
    slug: str
    seconds: float
    status: Status
    version: int | None
    error: str | None

    @property
    def address(self) -> str:
        return f"version {self.version} of https://www.kaggle.com/code/{self.slug}"


@dataclass(frozen=True)
class Entry:
    """A line of history: a submission with the run that made its file, or either of them alone."""

    competition: str
    time: str
    file: str
    file_hash: str
    status: Status
    run_id: int | None
    recipe: str | None
    combiner: str | None
    metric: str | None
    data_hash: str | None
    validation_score: float | None
    validation_noise: float | None
    submission_id: int | None
    ref: int | None
    error: str | None
    public_score: float | None
    private_score: float | None
    rank: int | None
    teams: int | None
    percentile: float | None
    description: str | None
    submitted_by: str | None
    waiting: str | None
    tag: str | None
    """Names the file's bytes, if kagglebot wrote or sent them."""
    basis: str | None
