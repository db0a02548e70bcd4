"""What a run returns. `--json` prints it as it is."""

from dataclasses import dataclass
from typing import Any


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
    combiner: str
    combiners: dict[str, float]
    members: list[MemberSummary]
    left_out: dict[str, str]
    seconds: float
    submission: str
    submitted: bool = False
    reason: str | None = None
    """Why it was not submitted."""
    status: str = "not submitted"
    error: str | None = None
    public_score: float | None = None
    rank: int | None = None
    teams: int | None = None
