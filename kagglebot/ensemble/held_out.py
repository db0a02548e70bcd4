"""Answers that were made without their rows' truth, and the noise in their score."""

from dataclasses import dataclass

import numpy as np

from kagglebot.arrays import Array
from kagglebot.task.target import Target

_ROWS_RESAMPLED = 4000
_LEAST_GROUPS = 4


@dataclass(frozen=True)
class HeldOut:
    """For each target, every row's answer and prediction by a decider that was fitted without it."""

    targets: list[Target]
    answers: list[Array]
    predictions: list[Array]

    def gain(self, rows: Array) -> float:
        return float(
            np.mean([one.at(rows).gain(own[rows]) for one, own in zip(self.targets, self.answers, strict=True)])
        )

    def loss(self, rows: Array) -> float:
        return sum(one.at(rows).loss(own[rows]) for one, own in zip(self.targets, self.predictions, strict=True))

    def noise(self, rows: Array, rival: "HeldOut | None" = None, resamples: int = 30) -> float:
        """The standard error of the gain on `rows`, or of its lead over a rival on those same rows."""
        share = min(1, _ROWS_RESAMPLED / len(rows))
        draws = self._draws(rows, share, resamples)
        gains = [self.gain(draw) - (rival.gain(draw) if rival else 0) for draw in draws]
        return float(np.std(gains, ddof=1) * (np.mean([len(draw) for draw in draws]) / len(rows)) ** 0.5)

    def _draws(self, rows: Array, share: float, resamples: int) -> list[Array]:
        """The same at every call."""
        random, groups = np.random.default_rng(0), self.targets[0].groups
        if groups is None or len(sizes := np.unique(groups[rows], return_counts=True)[1]) < _LEAST_GROUPS:
            return list(random.choice(rows, (resamples, round(share * len(rows)))))
        ordered, ends, draws = rows[np.argsort(groups[rows], kind="stable")], np.cumsum(sizes), []
        for picked in random.integers(len(sizes), size=(resamples, max(round(share * len(sizes)), _LEAST_GROUPS))):
            shifts = np.repeat(ends[picked] - np.cumsum(sizes[picked]), sizes[picked])
            draws.append(ordered[np.arange(len(shifts)) + shifts])
        return draws
