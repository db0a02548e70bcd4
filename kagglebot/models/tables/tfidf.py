"""A linear model on the n-grams of a table's text, beside its other columns."""

from typing import Any, ClassVar

import numpy as np

from kagglebot.models.tables.lessons import Lesson
from kagglebot.models.tables.linear import Linear
from kagglebot.models.tables.ngrams import Grams, weighted_grams
from kagglebot.task.table import Table

_OTHER_COLUMNS_WEIGHT = 0.3


class TfIdf(Linear):
    name: ClassVar[str] = "tfidf"
    strongest_penalty: ClassVar[float] = 1

    grams: Grams = "words"

    @property
    def reads(self) -> Grams:
        return self.grams

    def unsuited(self, table: Table) -> str | None:
        return super().unsuited(table) if table.documents else "no column holds text"

    def matrix(self, lesson: Lesson) -> Any:
        from scipy import sparse

        grams = weighted_grams(lesson.table, self.grams)[lesson.rows]
        return sparse.hstack([grams, super().matrix(lesson) * np.float32(_OTHER_COLUMNS_WEIGHT)], "csr")
