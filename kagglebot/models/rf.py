"""A random forest on raw pixels."""

import time
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, PositiveInt

from kagglebot.arrays import Array
from kagglebot.models.base import Context, Fit, FoldData, Model, Pace

_TREES_AT_ONCE = 20
"""A thousand trees on 42,000 digits take over 1 GB, so each grove votes and is then dropped."""


class RandomForest(Model):
    name: ClassVar[str] = "rf"
    size_field: ClassVar[str] = "trees"
    least_size: ClassVar[int] = 2

    trees: PositiveInt = 200
    min_samples_split: int = Field(5, ge=2)
    bootstrap: bool = False
    binarise: bool | None = None

    def adapted(self, data: FoldData, device: str) -> Self:
        # Ink on a blank page loses nothing by it and splits faster; a photograph loses everything.
        return self.with_defaults(binarise=bool((data.features[:1000] == 0).mean() > 0.65))

    def measure(self, data: FoldData, context: Context, seconds: float) -> Pace:
        from sklearn import ensemble  # noqa: F401  (its import is no part of a job's time)

        trees, began = 2 * context.threads, time.perf_counter()
        inputs = self._inputs(data)
        prepared = time.perf_counter()
        self._vote(data, inputs, trees, context.seed, context.threads)
        return Pace(prepared - began, (time.perf_counter() - prepared) / trees)

    def fit(self, data: FoldData, context: Context) -> Fit:
        inputs = self._inputs(data)
        votes, grown = np.zeros((len(inputs[1]), len(data.classes))), 0
        while grown < self.trees:
            trees = min(_TREES_AT_ONCE, self.trees - grown)
            votes += trees * self._vote(data, inputs, trees, (context.seed + grown) % 2**32, context.threads)
            grown += trees
            if not context.tick(grown / self.trees):
                break
        validation, test = np.split(votes / grown, [len(data.validation)])
        return Fit(validation, test)

    def _inputs(self, data: FoldData) -> tuple[Array, Array]:
        def rows(images: Array) -> Array:
            return (images > 0 if self.binarise else images).reshape(len(images), -1).astype(np.float32)

        return rows(data.features), rows(np.concatenate([data.validation, data.test]))

    def _vote(self, data: FoldData, inputs: tuple[Array, Array], trees: int, seed: int, threads: int) -> Array:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(
            trees, min_samples_split=self.min_samples_split, bootstrap=self.bootstrap, random_state=seed, n_jobs=threads
        ).fit(inputs[0], data.truth)
        chances = np.zeros((len(inputs[1]), len(data.classes)))
        chances[:, forest.classes_] = forest.predict_proba(inputs[1])  # a rare class can be absent from a fold
        return chances
