"""What every section has, and the words that they share."""

from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Literal

from kagglebot.ledger.records import Entry


@dataclass(frozen=True)
class Section:
    """By itself, a section that has nothing to show but the reason why."""

    answer: str
    """One sentence."""
    tone: Literal["good", "warning", "plain"] = "plain"
    remarks: list[str] = field(default_factory=list)


def score(value: float | None) -> str:
    if value is None:
        return ""
    size = abs(value)
    return f"{value:.3g}" if size >= 1e9 or 0 < size < 1e-5 else f"{value:,.{5 if size < 100 else 2}f}"


def amount(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def share(part: float) -> str:
    """Never rounded to none or all."""
    if 0 < part < 0.001:
        return "under 0.1%"
    if part >= 2:
        return f"{part:,.0%}"
    return "over 99.9%" if 0.999 < part < 1 else f"{part:.1%}".replace(".0%", "%")


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 100 else f"{seconds / 60:,.0f} min"


def named(entry: Entry) -> str:
    return f"run {entry.run_id}" if entry.run_id else f"submission {entry.ref or entry.submission_id}"


def file_name(path: str) -> str:
    return PurePath(path).name
