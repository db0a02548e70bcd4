"""Kernel ridge regression with a Gaussian kernel. Classes are regressed one-hot, and a softmax makes them chances."""

import time
from itertools import product
from typing import ClassVar, Self

import numpy as np
from pydantic import PositiveFloat

from kagglebot.arrays import Array
from kagglebot.models.base import Context, Knobs, Pace, Span, Unsized
from kagglebot.models.tables.base import TableModel, from_margins
from kagglebot.models.tables.features import flags, scaled_numbers, stacked
from kagglebot.models.tables.judge import Judge, Verdict
from kagglebot.models.tables.lessons import Lesson
from kagglebot.task.table import Table

MOST_ROWS = 6500
_ROWS_AT_ONCE = 4000
_GAMMAS = (0.5, 0.15, 1.5, 0.04)
_PENALTIES = (0.01, 0.1, 0.5, 2.5)
_SHARPNESSES = (2, 3, 4.5, 7, 10, 15, 22, 33)


class Kernel(Unsized, TableModel):
    name: ClassVar[str] = "kernel"
    library: ClassVar[str] = "sklearn.metrics.pairwise"
    refit_alone: ClassVar[bool] = True
    most_trial_rows: ClassVar[int] = 1500
    cost_power: ClassVar[float] = 2.2
    uses_seed: ClassVar[bool] = False
    knobs: ClassVar[Knobs] = {"gamma": Span(0.01, 5.0), "penalty": Span(0.003, 10.0)}

    gamma: PositiveFloat | None = None
    penalty: PositiveFloat | None = None
    sharpness: PositiveFloat | None = None

    def unsuited(self, table: Table) -> str | None:
        return f"it takes at most {MOST_ROWS:,} training rows" if table.train_rows > MOST_ROWS else None

    def explore(self, lesson: Lesson, context: Context, judge: Judge) -> Pace:
        began = time.perf_counter()
        inputs = self.inputs(lesson)
        fixed, solving = time.perf_counter() - began, 0.0
        sharpnesses = [self.sharpness] if self.sharpness else _SHARPNESSES if lesson.classes else [1]
        for gamma, penalty in product(
            [self.gamma] if self.gamma else _GAMMAS, [self.penalty] if self.penalty else _PENALTIES
        ):
            began = time.perf_counter()
            scores = _regress(lesson, *inputs, gamma, penalty)
            solving = time.perf_counter() - began
            for sharpness in sharpnesses:
                judge.hear((gamma, penalty, sharpness), from_margins(scores * sharpness, lesson.classes))
            if judge.seconds_left < 0:
                break
        return Pace(fixed, solving)

    def tuned(self, verdict: Verdict) -> Self:
        gamma, penalty, sharpness = verdict.best
        return self.with_defaults(gamma=gamma, penalty=penalty, sharpness=sharpness)

    def learn(self, lesson: Lesson, context: Context) -> Array:
        scores = _regress(lesson, *self.inputs(lesson), self.gamma or _GAMMAS[0], self.penalty or _PENALTIES[1])
        return from_margins(scores * (self.sharpness or 1), lesson.classes)

    def inputs(self, lesson: Lesson) -> tuple[Array, Array]:
        """On a scale where two rows lie 1 apart on average, so that one grid of gammas suits any table."""
        learned, predicted = stacked(lesson, [*scaled_numbers(lesson), *flags(lesson, most_levels=30)])
        spread = np.sqrt(2 * learned.var(axis=0).sum()) or 1
        return learned / spread, predicted / spread


def _regress(lesson: Lesson, learned: Array, predicted: Array, gamma: float, penalty: float) -> Array:
    from scipy import linalg
    from sklearn.metrics.pairwise import rbf_kernel

    wanted = (np.eye(lesson.classes)[lesson.truth] if lesson.classes else lesson.truth[:, None]).astype(np.float32)
    gram, mean = rbf_kernel(learned, gamma=gamma), wanted.mean(axis=0)
    gram[np.diag_indices_from(gram)] += penalty if lesson.weights is None else penalty / lesson.weights.clip(1e-6)
    weights = linalg.cho_solve(linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False), wanted - mean)
    parts = np.array_split(predicted, 1 + len(predicted) // _ROWS_AT_ONCE)
    return np.concatenate([rbf_kernel(part, learned, gamma) @ weights for part in parts]) + mean
