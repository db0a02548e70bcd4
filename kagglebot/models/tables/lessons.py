"""A job's data, in the one form that every table model takes: dense classes, or one standardised number."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.task.table import Table
from kagglebot.task.target import Target

ExtraUse = Literal["train", "lookup", "ignore"]

_MOST_COMBINATIONS = 16
_RARE_COMBINATION = 0.002


@dataclass(frozen=True, eq=False)
class Lesson:
    table: Table
    learned: Array
    predicted: Array
    """Rows of the table, as `learned` is. Their truth is not here."""
    truth: Array
    blocks: Array
    """For each learned row, its part in any cross-fitting."""
    classes: int
    """0 for a number."""
    absolute: bool
    readout: Array | None
    centre: float = 0
    in_logs: bool = False
    numbers: Array | None = None
    reference: "Lesson | None" = None
    """Extra rows to look values up in. It predicts this lesson's rows."""

    @cached_property
    def rows(self) -> Array:
        return np.concatenate([self.learned, self.predicted])

    @property
    def is_constant(self) -> bool:
        return bool(self.truth.min() == self.truth.max())

    @cached_property
    def weights(self) -> Array | None:
        return None if self.table.weights is None else self.table.weights[self.learned]

    @property
    def natural(self) -> Array:
        """The truth, with a number not standardised."""
        return self.truth if self.numbers is None else self.numbers

    def from_natural(self, predictions: Array) -> Array:
        return predictions if self.classes else (predictions - np.float32(self.centre)) / np.ravel(self.readout or 1)

    def frames(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The learned and the predicted rows, in the table's own columns."""
        learned, predicted = (self.table.frame(rows) for rows in (self.learned, self.predicted))
        return learned, predicted

    def outputs(self, predictions: Array) -> Array:
        """From a model's predictions to those of the targets."""
        return predictions if self.readout is None else predictions @ self.readout + np.float32(self.centre)


@dataclass(frozen=True, eq=False)
class Subject:
    """What one model learns: a target, or several flags as the classes that their combinations make."""

    targets: tuple[Target, ...]
    truth: Array
    readout: Array | None = None
    """From a combination's chance to each flag's."""

    def lesson(self, table: Table, learned: Array, predicted: Array, blocks: Array, use: ExtraUse = "train") -> Lesson:
        if use != "train" and (extra := learned >= table.train_rows - table.extra_rows).any() and not extra.all():
            lesson = self.lesson(table, learned[~extra], predicted, blocks)
            known = self.lesson(table, learned[extra], lesson.rows, blocks) if use == "lookup" else None
            return replace(lesson, reference=known)
        first, truth = self.targets[0], self.truth[learned]
        if not first.classifies:
            centre, scale = float(truth.mean()), float(truth.std()) or 1.0
            truth, absolute = (truth - centre) / scale, first.metric.absolute
            number = (np.array([[scale]]), centre, first.log_offset is not None, self.truth[learned])
            return Lesson(table, learned, predicted, truth, blocks[learned], 0, absolute, *number)
        present, truth = np.unique(truth, return_inverse=True)
        readout = self.readout
        if readout is None and len(present) < first.outputs:  # a rare class can be absent from a fold
            readout = np.eye(first.outputs, dtype=np.float32)
        readout = None if readout is None else readout[present]
        return Lesson(table, learned, predicted, truth, blocks[learned], len(present), False, readout)

    def loss(self, rows: Array, outputs: Array) -> float:
        parts = np.split(outputs, len(self.targets), axis=1)
        return float(np.mean([target.at(rows).loss(part) for target, part in zip(self.targets, parts, strict=True)]))


@dataclass(frozen=True, eq=False)
class TableFold:
    lessons: list[Lesson]
    validation_rows: int
    """Each lesson predicts these first, and then the test rows."""


def subjects_of(targets: Sequence[Target]) -> list[Subject]:
    joint = _as_combinations(targets) if len(targets) > 1 and all(one.outputs == 2 for one in targets) else None
    return [joint] if joint else [Subject((target,), target.learned) for target in targets]


def _as_combinations(targets: Sequence[Target]) -> Subject | None:
    """Flags that seldom coincide are learned better, and no slower, by one model than by one each."""
    flags = np.stack([target.truth for target in targets], axis=1).astype(np.int8)
    _, combination, counts = np.unique(flags, axis=0, return_inverse=True, return_counts=True)
    rare = counts[combination] < _RARE_COMBINATION * len(flags)
    # The rare ones share a class, which stands for their average. No flag may depend much on it.
    _, truth = np.unique(np.where(rare, -1, combination), return_inverse=True)
    if truth.max() >= _MOST_COMBINATIONS or (flags[rare].sum(axis=0) > 0.1 * flags.sum(axis=0)).any():
        return None
    chances = np.stack([flags[truth == one].mean(axis=0) for one in range(truth.max() + 1)])
    readout = np.stack([1 - chances, chances], axis=2).reshape(len(chances), -1)
    return Subject(tuple(targets), truth, readout.astype(np.float32))
