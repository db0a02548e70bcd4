"""Random forests and extra trees."""

import time
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import PositiveInt

from kagglebot.arrays import Array
from kagglebot.models.base import Context, Knobs, Pace, Span
from kagglebot.models.groves import grow_and_predict
from kagglebot.models.tables.base import TableModel
from kagglebot.models.tables.boosting import Part
from kagglebot.models.tables.feature_sets import FEATURE_SETS, FeatureSet
from kagglebot.models.tables.features import for_trees
from kagglebot.models.tables.judge import Judge, Verdict
from kagglebot.models.tables.lessons import Lesson

_MOST_LEAF_VALUES = 2_000_000
"""In one tree, which keeps every class's chance at every node."""


class RandomForest(TableModel):
    name: ClassVar[str] = "rf"
    library: ClassVar[str] = "sklearn.ensemble"
    size_field: ClassVar[str] = "trees"
    least_size: ClassVar[int] = 2
    most_trial_rows: ClassVar[int] = 20_000
    cost_power: ClassVar[float] = 1.2
    estimator: ClassVar[str] = "RandomForest"
    knobs: ClassVar[Knobs] = {"column_share": Span(0.05, 1.0), "features": FEATURE_SETS}

    trees: PositiveInt = 300
    min_leaf_rows: PositiveInt | None = None
    column_share: Part = 0.25
    features: FeatureSet = "plain"

    def explore(self, lesson: Lesson, context: Context, judge: Judge) -> Pace:
        """Only times it: a few trees would favour far larger leaves than suit a whole forest."""
        began, trees = time.perf_counter(), max(context.threads, min(20, 40_000 // len(lesson.truth)))
        learned, predicted = self._inputs(lesson)
        prepared = time.perf_counter()
        judge.hear((), grow_and_predict(self._forest(lesson), trees, learned, lesson.truth, predicted, context))
        return Pace(prepared - began, (time.perf_counter() - prepared) / trees)

    def tuned(self, verdict: Verdict) -> Self:
        return self

    @property
    def worthwhile_size(self) -> float:
        return min(self.trees, 30)

    @property
    def ample_size(self) -> float:
        return min(self.trees, 100)

    def learn(self, lesson: Lesson, context: Context) -> Array:
        learned, predicted = self._inputs(lesson)
        return grow_and_predict(
            self._forest(lesson), self.trees, learned, lesson.truth, predicted, context, lesson.weights
        )

    def _inputs(self, lesson: Lesson) -> list[Array]:
        """A gap goes just below its column's least value. scikit-learn takes gaps, but is then several times slower."""
        matrices = for_trees(lesson, self.features)
        below = np.nanmin(matrices[0], axis=0, initial=0) - 1
        for matrix in matrices:
            np.copyto(matrix, below, where=np.isnan(matrix))
        return list(matrices)

    def _forest(self, lesson: Lesson) -> Any:
        from sklearn import ensemble

        rows = lesson.table.train_rows
        usual = min(5, rows // (40 * lesson.classes)) if lesson.classes else 2
        leaf_rows = self.min_leaf_rows or max(1, usual, rows // 10_000, rows * lesson.classes // _MOST_LEAF_VALUES)
        kind = getattr(ensemble, self.estimator + ("Classifier" if lesson.classes else "Regressor"))
        return kind(min_samples_leaf=leaf_rows, max_features=self.column_share)


class ExtraTrees(RandomForest):
    name: ClassVar[str] = "extra-trees"
    estimator: ClassVar[str] = "ExtraTrees"

    column_share: Part = 0.4
