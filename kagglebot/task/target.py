"""One thing to predict: what models learn of it, and how their predictions become a submission's cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from kagglebot.arrays import Array
from kagglebot.task.metrics import Metric, Needs
from kagglebot.task.scores import auc, log_loss

_ROWS_TO_RANK = 200
"""In the rarest class: with fewer, AUC is too noisy to steer by."""


@dataclass(frozen=True)
class Adjustment:
    """Applied to predictions before deciding: `stretch` about `centre` for numbers, and `shift` for either kind."""

    shift: Array | float = 0.0
    stretch: float = 1.0
    centre: float = 0.0


@dataclass(frozen=True, eq=False)
class Target:
    name: str
    columns: tuple[str, ...]
    """The submission's columns for it: one, or one for each class in the order of `classes`."""
    classes: tuple[str, ...]
    """Spelled as train spells them; of two, the second is positive. Empty for a number."""
    truth: Array
    """Each training row's index into `classes`, or its number."""
    metric: Metric
    log_offset: float | None = None
    """If set, models learn the logarithm of the number plus this."""
    by_time: bool = False
    """A period's level is then one observation, however many rows it has. To fit it would flatter the score."""
    groups: Array | None = None
    """Rows of one group err together, so cross-fitting and resampling keep them together."""

    @property
    def classifies(self) -> bool:
        """Whether models give a probability for each class. Grades are learned as numbers, then rounded."""
        return self.metric.needs not in (Needs.NUMBER, Needs.GRADE)

    @property
    def outputs(self) -> int:
        return len(self.classes) if self.classifies else 1

    @cached_property
    def learned(self) -> Array:
        if self.classifies:
            return self.truth
        return self.truth.astype(float) if self.log_offset is None else np.log(self.truth + self.log_offset)

    def at(self, rows: Array) -> "Target":
        return replace(self, truth=self.truth[rows], groups=None if self.groups is None else self.groups[rows])

    def loss(self, predictions: Array) -> float:
        """What stopping points and blends minimise: the metric, or a smooth stand-in where that turns on few rows."""
        if self.learns_by_rank:
            return 1 - auc(self.truth, predictions)
        if self.classifies:
            return log_loss(self.truth, predictions)
        errors = predictions[:, 0] - self.learned
        return float((np.abs(errors) if self.metric.absolute else np.square(errors)).mean())

    @cached_property
    def learns_by_rank(self) -> bool:
        return self.metric.name in ("auc", "gini") and bool(np.bincount(self.truth, minlength=2).min() >= _ROWS_TO_RANK)

    def score(self, answers: Array) -> float:
        return self.metric.compare(self.truth, answers)

    def gain(self, answers: Array) -> float:
        """The score, signed so that more is better."""
        return self.metric.sign * self.score(answers)

    def decide(self, predictions: Array, adjustment: Adjustment | None = None) -> Array:
        """From predictions (rows × outputs) to the answers that the metric scores."""
        by = adjustment or Adjustment()
        match self.metric.needs:
            case Needs.CHANCES:
                return predictions
            case Needs.LABEL:
                return (predictions * np.exp(by.shift)).argmax(axis=1)
            case Needs.RANKING:
                return np.argsort(-predictions, axis=1, kind="stable")[:, : self.metric.top]
        numbers = (predictions[:, 0].astype(float) - by.centre) * by.stretch + by.centre + by.shift
        if self.metric.needs is Needs.GRADE:
            return np.rint(numbers).clip(0, len(self.classes) - 1).astype(np.int64)
        return numbers if self.log_offset is None else (np.exp(numbers.clip(max=80)) - self.log_offset).clip(0)

    def adjust(self, predictions: Array) -> Adjustment:
        """The adjustment that scores best on these rows, taken from the middle of a plateau and not a lucky spike."""
        if not self.metric.tuned or (self.by_time and self.metric.needs is Needs.NUMBER):
            return Adjustment()
        lines = self._adjustments(predictions)
        gains = np.array([[self.gain(self.decide(predictions, one)) for one in line] for line in lines])
        padded = np.pad(gains, ((0, 0), (1, 1)), mode="edge")
        smoothed = padded[:, :-2] + 1.001 * gains + padded[:, 2:]
        line, place = np.unravel_index(smoothed.argmax(), gains.shape)
        return lines[line][place]

    def cells(self, answers: Array) -> dict[str, Sequence[object]]:
        """By submission column."""
        labels = np.array(self.classes, dtype=object)
        match self.metric.needs:
            case Needs.CHANCES:
                chances = answers.astype(float).clip(1e-9, 1 - 1e-9)[:, -len(self.columns) :]
                return {name: _digits(column) for name, column in zip(self.columns, chances.T, strict=True)}
            case Needs.RANKING:
                return {self.columns[0]: [" ".join(row) for row in labels[answers]]}
            case Needs.NUMBER:
                return {self.columns[0]: _digits(answers)}
        return {self.columns[0]: labels[answers].tolist()}

    def _adjustments(self, predictions: Array) -> list[list[Adjustment]]:
        """Lines of candidates, along which neighbours are alike."""
        if self.metric.needs is Needs.GRADE:  # kappa rewards predictions that are as spread out as the truth
            centre, offsets = float(predictions.mean()), np.linspace(-0.2, 0.2, 5)
            grid = [Adjustment(*pair, centre) for pair in product(offsets, np.linspace(1, 2.2, 13))]
            return [grid[first : first + 13] for first in range(0, len(grid), 13)]
        if not self.classifies:
            shifts = [0.0] if self.log_offset is None else np.sinh(np.linspace(-5, 3, 33)) / 100
            return [[Adjustment(shift) for shift in shifts]]
        rarity = -np.log(predictions.mean(axis=0).clip(1e-6))
        if len(rarity) == 2:
            reach = 2 + abs(rarity[1] - rarity[0])
            return [[Adjustment(np.array([0, shift])) for shift in np.linspace(-reach, reach, 41)]]
        return [[Adjustment(power * rarity) for power in np.linspace(-0.2, 1.4, 17)]]


def _digits(numbers: Array) -> list[str]:
    return [f"{number:.10g}" for number in numbers.tolist()]
