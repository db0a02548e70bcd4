"""What was concluded about a competition, and what the user can say instead."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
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
    images: tuple[str, ...] | None = None
    image_side: int | None = None
    folds: str | None = None
    weight: str | None = None
    country: str | None = None
    extra_data: tuple[str, ...] | None = None
    """Files or folders. None looks among the competition's own files."""
    root: Path = Path()
    """Where the paths of the fold file, extra data and own code start."""
    any_test_rows: bool = False
    """Whether to predict the test rows that are there, even if the sample submission lists others."""


GIVEN = "you said so"


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")
