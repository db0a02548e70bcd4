"""LightGBM."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, PositiveInt

from kagglebot.arrays import Array
from kagglebot.models.base import Context, Knobs, Span
from kagglebot.models.tables.boosting import Booster, KeepGoing, Stages, round_by_round
from kagglebot.models.tables.features import for_trees
from kagglebot.models.tables.lessons import Lesson
from kagglebot.task.table import Table


class LightGbm(Booster):
    name: ClassVar[str] = "lightgbm"
    library: ClassVar[str] = "lightgbm"
    cost_power: ClassVar[float] = 0.87  # binning and split finding hardly grow with the rows
    knobs: ClassVar[Knobs] = {
        **Booster.knobs,
        "leaves": Span(3, 255),
        "min_leaf_rows": Span(2, 500),
        "random_splits": [False, True],
    }

    leaves: Annotated[int, Field(ge=2)] | None = None
    min_leaf_rows: PositiveInt | None = None
    random_splits: bool = False

    def adapted(self, table: Table) -> Self:
        rows = table.train_rows
        return (
            super()
            .adapted(table)
            .with_defaults(leaves=int(np.clip(rows**0.5 / 7, 6, 63)), min_leaf_rows=int(np.clip(rows**0.5 / 4, 2, 100)))
        )

    def stages(self, lesson: Lesson, context: Context, rate: float, stops: Sequence[int], going: KeepGoing) -> Stages:
        import lightgbm

        learned, predicted = for_trees(lesson, self.features)
        objective = {0: "l1" if lesson.absolute else "l2", 2: "binary"}.get(lesson.classes, "multiclass")
        params = {
            "objective": objective,
            "num_class": lesson.classes if lesson.classes > 2 else 1,
            "learning_rate": rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": self.min_leaf_rows,
            "extra_trees": self.random_splits,
            "bagging_fraction": self.row_share,
            "bagging_freq": 1 if lesson.table.train_rows < 100_000 else 4,  # each new sample copies its rows
            "feature_fraction_bynode" if learned.shape[1] < 20 else "feature_fraction": self.column_share,
            "lambda_l2": self.l2,
            "max_bin": int(np.clip(len(learned) // 20, 31, 255)),
            "bin_construct_sample_cnt": 50_000,
            "feature_pre_filter": False,
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": context.threads,
            "seed": context.seed % 2**31,
            "verbose": -1,
        }
        booster = lightgbm.Booster(
            params, lightgbm.Dataset(learned, lesson.truth, weight=lesson.weights, params=params)
        )
        del learned
        margins, counted = np.zeros(1), 0

        def predict() -> Array:
            nonlocal margins, counted
            if booster.current_iteration() > counted:  # a round that finds no split adds no tree
                added = booster.predict(predicted, counted, raw_score=True, num_threads=context.threads)
                margins, counted = margins + np.asarray(added), booster.current_iteration()
            return margins

        return round_by_round(lambda _: booster.update(), predict, stops, going)
