"""A random forest on raw pixels."""

import time
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, PositiveInt

from kagglebot.arrays import Array
from kagglebot.models.base import Context, Fit, ImageFold, ImageModel, Knobs, Pace, Span
from kagglebot.models.groves import grow_and_predict
from kagglebot.models.pixel_columns import as_columns


class RandomForest(ImageModel):
    name: ClassVar[str] = "rf"
    size_field: ClassVar[str] = "trees"
    least_size: ClassVar[int] = 2
    knobs: ClassVar[Knobs] = {"min_samples_split": Span(2, 20), "bootstrap": [False, True]}

    trees: PositiveInt = 200
    min_samples_split: int = Field(5, ge=2)
    bootstrap: bool = False
    binarise: bool | None = None

    def adapted(self, data: ImageFold, device: str) -> Self:
        # Ink on a blank page loses nothing by it and splits faster; a photograph loses everything.
        return self.with_defaults(binarise=bool((data.features[:1000] == 0).mean() > 0.65))

    def measure(self, data: ImageFold, context: Context, seconds: float) -> Pace:
        forest, trees, began = self._forest(), 2 * context.threads, time.perf_counter()
        learned, predicted = self._inputs(data)
        prepared = time.perf_counter()
        grow_and_predict(forest, trees, learned, data.truth, predicted, context)
        return Pace(prepared - began, (time.perf_counter() - prepared) / trees)

    def fit(self, data: ImageFold, context: Context) -> Fit:
        learned, predicted = self._inputs(data)
        chances = np.zeros((len(predicted), len(data.classes)))
        present = np.unique(data.truth)  # a rare class can be absent from a fold
        chances[:, present] = grow_and_predict(self._forest(), self.trees, learned, data.truth, predicted, context)
        validation, test = np.split(chances, [len(data.validation)])
        return Fit(validation, test)

    def _inputs(self, data: ImageFold) -> tuple[Array, Array]:
        return as_columns(data.features, binary=bool(self.binarise)), as_columns(
            data.validation, data.test, binary=bool(self.binarise)
        )

    def _forest(self) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(min_samples_split=self.min_samples_split, bootstrap=self.bootstrap)
