"""What the library tells its caller while it works."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Advance:
    """A long activity has reached `fraction` of its work; 1 ends it."""

    activity: str
    fraction: float


Report = Callable[[Note | Advance], None]
"""Called from worker threads too."""


def ignore(event: Note | Advance) -> None:
    """The report of a caller who wants none."""
