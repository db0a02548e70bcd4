"""Asking a quick LightGBM which of a table's columns it leans on."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.task.table import Table

# On so few rows a second thread gains nothing, and on a busy machine waiting for it costs seconds.
_PARAMS = {"num_leaves": 8, "learning_rate": 0.2, "deterministic": True, "num_threads": 1, "verbose": -1}


@dataclass(frozen=True)
class Cells:
    """Some rows of a table's features."""

    matrix: Array
    sources: Array
    """The name of the column that each feature was made from."""

    @classmethod
    def of(cls, table: Table, rows: Array, without: str | None = None) -> Self | None:
        sources = np.array([*table.number_sources, *table.category_sources], dtype=object)
        columns = [column[rows] for column in compress([*table.numbers, *table.categories], sources != without)]
        return cls(np.stack(columns, axis=1, dtype=np.float32), sources[sources != without]) if columns else None


class Probe:
    """It learns from the first rows and is judged on the rest, which must be in random order."""

    def __init__(self, cells: Cells, labels: Array, rounds: int, **params: Any) -> None:
        """There are `labels` for the first rows only."""
        import lightgbm

        lesson = lightgbm.Dataset(cells.matrix[: len(labels)], labels)
        self._booster = lightgbm.train(_PARAMS | params, lesson, rounds)
        self._judged, self._sources = cells.matrix[len(labels) :], cells.sources

    def predict(self, shuffled: str | None = None) -> Array:
        rows = np.where(self._sources == shuffled, self._judged[::-1], self._judged)
        return np.asarray(self._booster.predict(rows, num_threads=1)).reshape(len(rows), -1)

    def harm(self, loss: Callable[[Array], float], most: int) -> "pd.Series[float]":
        """What shuffling a column adds to the loss, for those that the trees split on most. The largest is first."""
        used = pd.Series(self._booster.feature_importance("gain")).groupby(self._sources).sum().nlargest(most)
        whole = loss(self.predict())
        return pd.Series({name: loss(self.predict(str(name))) - whole for name in used.index}).sort_values(
            ascending=False
        )
