"""What a run and a report return. `--json` prints it as it is."""

from dataclasses import dataclass
from typing import Any

COMBINER_NAMES = {"single": "best single", "majority": "majority vote", "weighted": "weighted vote"}


@dataclass(frozen=True)
class MemberSummary:
    name: str
    model: str
    validation_score: float
    seconds: float
    device: str
    folds: list[int]
    weight: float
    seed: int
    params: dict[str, Any]
    jobs: list[dict[str, Any]]
    reused: bool
    """Whether an earlier run trained it."""
    searched: bool
    """Whether it is there beside the recipe's own members."""


@dataclass(frozen=True)
class RunResult:
    competition: str
    practice: bool
    recipe: str
    metric: str
    validation_score: float
    validation_noise: float
    validation_rows: int
    validation_folds: list[int]
    audit_rows: int
    """How many of those rows judged the search's gain; 0 if there was no search."""
    combiner: str
    combiners: dict[str, float]
    members: list[MemberSummary]
    left_out: dict[str, str]
    seconds: float
    training_seconds: float
    """The part of those that went to trials, jobs and the search, on this machine or on Ray."""
    submission: str
    notebook: str | None = None
    """In a code competition, the script that is submitted in place of `submission`."""
    submitted: bool = False
    sent: str | None = None
    """The file that was submitted: `submission`, or a better one that was waiting."""
    reason: str | None = None
    """Why `submission` was not submitted."""
    status: str = "not submitted"
    error: str | None = None
    public_score: float | None = None
    rank: int | None = None
    teams: int | None = None
    percentile: float | None = None


@dataclass(frozen=True)
class Pick:
    """A file to select as final."""

    file: str
    run_id: int | None
    ref: int | None
    submitted: bool
    validation_score: float | None
    public_score: float | None
    reason: str


@dataclass(frozen=True)
class ReportResult:
    competition: str
    practice: bool
    file: str
    answers: dict[str, str]
    """By question."""
    picks: list[Pick]
    notes: list[str]
    """What was missing."""
    holds_data: bool
    """Whether the page shows training rows."""
