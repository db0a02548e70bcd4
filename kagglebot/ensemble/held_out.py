"""Answers that were made without their rows' truth, and the noise in their score."""

from dataclasses import dataclass

import numpy as np

from kagglebot.arrays import Array
from kagglebot.task.target import Target

_ROWS_RESAMPLED = 4000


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
        count = min(len(rows), _ROWS_RESAMPLED)
        draws = np.random.default_rng(0).choice(rows, (resamples, count))
        gains = [self.gain(draw) - (rival.gain(draw) if rival else 0) for draw in draws]
        return float(np.std(gains, ddof=1) * (count / len(rows)) ** 0.5)
