"""Scoring the settings that a model tries in a trial. The model itself never holds the validation truth."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from kagglebot.arrays import Array

Setting = tuple[float, ...]
Losses = dict[Setting, float]


class Judge:
    def __init__(self, loss: Callable[[Array], float], seconds: float) -> None:
        self._loss = loss
        self._due = time.monotonic() + seconds
        self.losses: Losses = {}

    def hear(self, setting: Setting, predictions: Array) -> None:
        self.losses[setting] = self._loss(predictions) if np.isfinite(predictions).all() else np.inf

    @property
    def misses(self) -> int:
        """How many settings have been heard since the best."""
        return len(self.losses) - 1 - int(np.argmin(list(self.losses.values())))

    @property
    def seconds_left(self) -> float:
        return self._due - time.monotonic()


@dataclass(frozen=True)
class Verdict:
    best: Setting
    open_ended: bool
    """Whether the last setting tried was the best, so that a later one may be better still."""
    growth: float
    """A job's training rows, over the trial's."""


def verdict_of(trials: Sequence[Losses], growth: float) -> Verdict:
    """The one setting that is best over all the trials. A trial that ended early keeps its last loss."""
    settings = [*max(trials, key=len)]
    curves = [[losses.get(one, [*losses.values()][-1]) for one in settings] for losses in trials]
    # Each curve counts relative to its start, because targets differ in scale.
    best = int(np.sum([np.divide(curve, min(curve[0], 1e300) or 1) for curve in curves], axis=0).argmin())
    return Verdict(settings[best], best == len(settings) - 1, growth)
