"""Progress on standard error: bars in a terminal, plain lines anywhere else."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn

from kagglebot.cli.output import printable
from kagglebot.progress import Advance, Note, Report

_SECONDS_BETWEEN_LINES = 15


@contextmanager
def progress_display() -> Iterator[Report]:
    if not sys.stderr.isatty():
        yield _Lines()
        return
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True, markup=False, highlight=False, emoji=False),
        refresh_per_second=2,  # drawing holds the interpreter, which the training threads need
        redirect_stdout=False,
    ) as progress:
        yield _Bars(progress)


class _Bars:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._bars: dict[str, TaskID] = {}
        self._lock = Lock()

    def __call__(self, event: Note | Advance) -> None:
        if isinstance(event, Note):
            self._progress.console.print(printable(event.text))
            return
        with self._lock:
            if event.activity not in self._bars:
                self._bars[event.activity] = self._progress.add_task(printable(event.activity), total=1)
        self._progress.update(self._bars[event.activity], completed=event.fraction)


class _Lines:
    def __init__(self) -> None:
        self._began: dict[str, float] = {}
        self._last_line = 0.0
        self._lock = Lock()

    def __call__(self, event: Note | Advance) -> None:
        with self._lock:
            if line := (event.text if isinstance(event, Note) else self._describe(event)):
                self._last_line = time.monotonic()
                sys.stderr.write(printable(line) + "\n")

    def _describe(self, event: Advance) -> str | None:
        now = time.monotonic()
        if event.activity not in self._began:
            self._began[event.activity] = now
            return f"{event.activity}: {'done' if event.fraction >= 1 else 'started'}"
        taken = now - self._began[event.activity]
        if event.fraction >= 1:
            return f"{event.activity}: done in {taken:.1f} s"
        if event.fraction > 0 and now - self._last_line > _SECONDS_BETWEEN_LINES:
            return f"{event.activity}: {event.fraction:.0%}, about {taken / event.fraction - taken:.0f} s left"
        return None
