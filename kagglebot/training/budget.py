"""The clock that a run is sized against."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Budget:
    def __init__(self, seconds: float, started: float | None = None, clock: Callable[[], float] = time.monotonic):
        self.seconds = seconds
        self._clock = clock
        self._started = clock() if started is None else started

    @property
    def spent(self) -> float:
        return self._clock() - self._started

    @property
    def left(self) -> float:
        return self.seconds - self.spent

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For downloads and waiting on Kaggle, which the budget does not cover."""
        began = self._clock()
        try:
            yield
        finally:
            self._started += self._clock() - began
