"""Target encoding, fitted on a job's own training rows.

scikit-learn's encoder cross-fits at random, which leaks across the groups and periods that our folds keep apart.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from kagglebot.arrays import Array
from kagglebot.models.tables.lessons import Lesson
from kagglebot.task.splits import BLOCKS

_MOST_CLASSES = 7
_USUAL_PRIOR_ROWS, _MOST_PRIOR_ROWS = 5, 30
_CLEARLY = 2.5
"""Standard errors."""


class TargetEncoder:
    """Takes codes over a lesson's rows: the learned ones, then the predicted."""

    def __init__(self, lesson: Lesson) -> None:
        self._blocks = lesson.blocks.astype(np.int64)
        columns = [lesson.truth]
        if lesson.classes > 2:
            commonest = np.argsort(-np.bincount(lesson.truth), kind="stable")[:_MOST_CLASSES]
            columns = [lesson.truth == label for label in commonest]
        self._residuals = [(column - column.mean()) / (column.std() or 1) for column in columns]

    @property
    def width(self) -> int:
        return len(self._residuals)

    def strength(self, codes: Array) -> float:
        """The part of the target's variance that lies between the levels, beyond what chance puts there."""
        codes = codes[: len(self._blocks)]
        counts = np.bincount(codes)
        between = np.mean([(np.bincount(codes, one) ** 2 / counts.clip(1)).sum() for one in self._residuals])
        levels, rows = np.count_nonzero(counts), len(codes)
        within = (rows - between) / max(rows - levels, 1)
        return float((between - (levels - 1) * within) / max(rows - counts @ counts / rows, 1))

    def adds_to(self, codes: Array, *coarser: Array) -> bool:
        """Whether the levels predict, across blocks, what the columns that they subdivide leave unexplained."""
        rows, left = len(self._blocks), self._residuals
        for groups in (one[:rows] for one in coarser):
            sizes = np.bincount(groups) + _MOST_PRIOR_ROWS
            left = [residuals - (np.bincount(groups, residuals) / sizes)[groups] for residuals in left]
        means = self._means(codes[:rows], left, _USUAL_PRIOR_ROWS)
        agreement = np.sum([residuals * own for residuals, own in zip(left, means, strict=True)], axis=0)
        # Each pair of rows agrees twice, once from either side.
        return bool(agreement.sum() > _CLEARLY * np.sqrt(2 * agreement @ agreement))

    def encode_text(self, grams: Any) -> Iterator[Array]:
        """The shrunken mean targets of each row's n-grams, summed. Cross-fitted as `encode` is."""
        learned, predicted = grams[: len(self._blocks)], grams[len(self._blocks) :]
        targets = np.stack([*self._residuals, np.ones(len(self._blocks))], axis=1, dtype=np.float32)
        sums = learned.T @ targets

        def effects(totals: Array) -> Array:
            return totals[:, :-1] / (totals[:, -1:] + 1)

        own = np.empty((len(targets), self.width), np.float32)
        for block in np.unique(self._blocks):
            part = learned[inside := self._blocks == block]
            own[inside] = part @ effects(sums - part.T @ targets[inside])
        yield from np.concatenate([own, predicted @ effects(sums)]).T

    def encode(self, codes: Array) -> Iterator[Array]:
        """Each level's shrunken mean. A learned row's comes from the other blocks, so it never sees its own truth."""
        return self._means(
            codes, self._residuals, np.clip(1 / max(self.strength(codes), 1e-9) - 1, 2, _MOST_PRIOR_ROWS)
        )

    def _means(self, codes: Array, columns: list[Array], prior_rows: float) -> Iterator[Array]:
        learned, predicted = np.split(codes, [len(self._blocks)])
        levels = int(codes.max()) + 1
        cells = self._blocks * levels + learned
        counts = np.bincount(cells, minlength=BLOCKS * levels).reshape(BLOCKS, levels)
        all_counts = counts.sum(axis=0) + prior_rows
        other_counts = all_counts[learned] - counts.ravel()[cells]
        for residuals in columns:
            sums = np.bincount(cells, residuals, BLOCKS * levels)
            all_sums = sums.reshape(BLOCKS, levels).sum(axis=0)
            own = (all_sums[learned] - sums[cells]) / other_counts
            yield np.concatenate([own, (all_sums / all_counts)[predicted]], dtype=np.float32)
