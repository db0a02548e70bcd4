"""What the library tells its caller while it works."""

from collections.abc import Callable
from contextlib import AbstractContextManager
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
Unpacking = Callable[[], AbstractContextManager[None]]
"""Entered for work that, like a download, is done once and outside the budget."""


def ignore(event: Note | Advance) -> None:
    """The report of a caller who wants none."""
