"""What was concluded about a competition, and what the user can say instead."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    topic: str
    conclusion: str
    reason: str
    notable: bool = False
    """Whether `run` shows it too, and not only `inspect`."""


@dataclass(frozen=True)
class Hints:
    """From the command line and kagglebot.toml. Each replaces a guess."""

    metric: str | None = None
    target: tuple[str, ...] = ()
    positive: str | None = None
    train: str | None = None
    test: str | None = None
    sample: str | None = None
    group: str | None = None
    rows: Literal["images", "table"] | None = None


GIVEN = "you said so"
