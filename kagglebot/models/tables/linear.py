"""Logistic or ridge regression, on scaled numbers and one-hot categories."""

import time
import warnings
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from kagglebot.arrays import Array
from kagglebot.models.base import Context, Knobs, Pace, Span
from kagglebot.models.tables.base import TableModel
from kagglebot.models.tables.feature_sets import FEATURE_SETS, FeatureSet
from kagglebot.models.tables.features import flags, one_hot, scaled_numbers
from kagglebot.models.tables.judge import Judge, Verdict
from kagglebot.models.tables.lessons import Lesson
from kagglebot.task.table import Table

_PENALTIES = [float(f"{10 ** (step / 2):.1g}") for step in range(4, -7, -1)]
_MOST_CELLS = 25_000_000
_STEPS_AT_ONCE = 50
_TRIAL_STEPS = 25


class Linear(TableModel):
    name: ClassVar[str] = "linear"
    library: ClassVar[str] = "sklearn.linear_model"
    size_field: ClassVar[str] = "steps"
    least_size: ClassVar[int] = 5
    refit_alone: ClassVar[bool] = True
    most_trial_rows: ClassVar[int] = 50_000
    trial_axis: ClassVar[str | None] = "penalty"
    strongest_penalty: ClassVar[float] = 100
    uses_seed: ClassVar[bool] = False
    knobs: ClassVar[Knobs] = {"penalty": Span(0.001, 300.0), "features": FEATURE_SETS}

    steps: PositiveInt = 200
    penalty: PositiveFloat | None = None
    features: FeatureSet = "plain"

    def unsuited(self, table: Table) -> str | None:
        return f"it takes at most {_MOST_CELLS:,} cells" if table.cells > _MOST_CELLS else super().unsuited(table)

    def explore(self, lesson: Lesson, context: Context, judge: Judge) -> Pace:
        began = time.perf_counter()
        solver = _Solver(lesson, self.matrix(lesson))
        prepared = time.perf_counter()
        for penalty in [self.penalty] if self.penalty else [one for one in _PENALTIES if one <= self.strongest_penalty]:
            solver.solve(penalty, _TRIAL_STEPS, context.tick)
            judge.hear((penalty,), solver.predict())
            if judge.seconds_left < 0 or (judge.misses >= 2 and penalty <= 10):
                break
        return Pace(prepared - began, (time.perf_counter() - prepared) / solver.steps_taken)

    def tuned(self, verdict: Verdict) -> Self:
        # A trial that ran out of time among the strongest penalties says little.
        return self.with_defaults(penalty=min(verdict.best[0] / 4, 3) if verdict.open_ended else verdict.best[0])

    def learn(self, lesson: Lesson, context: Context) -> Array:
        solver = _Solver(lesson, self.matrix(lesson))
        solver.solve(self.penalty or 1, self.steps, context.tick)
        return solver.predict()

    def matrix(self, lesson: Lesson) -> Any:
        """Sparse, over the lesson's rows."""
        from scipy import sparse

        numbers = [*scaled_numbers(lesson, self.features), *flags(lesson, most_levels=0)]
        dense = [sparse.csr_matrix(np.stack(numbers, axis=1, dtype=np.float32) / 2)] if numbers else []
        return sparse.hstack([*dense, one_hot(lesson, self.features)], "csr")


class _Solver:
    """Each solution starts from the last, which makes a path of penalties cheap and a long fit stoppable."""

    def __init__(self, lesson: Lesson, matrix: Any) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression, Ridge

        warnings.filterwarnings("ignore", category=ConvergenceWarning)  # the budget sets the steps
        warnings.filterwarnings("ignore", "Unknown solver options: iprint")  # scikit-learn 1.6 with a newer SciPy
        if matrix.nnz > 0.15 * matrix.shape[0] * matrix.shape[1]:
            matrix = matrix.toarray()
        self.lesson, self.steps_taken = lesson, 0
        self.learned, self.predicted = matrix[: len(lesson.learned)], matrix[len(lesson.learned) :]
        self.model = LogisticRegression(tol=1e-6, warm_start=True) if lesson.classes else Ridge(solver="lsqr", tol=1e-6)

    def solve(self, penalty: float, steps: int, tick: Callable[[float], bool]) -> None:
        if not self.lesson.classes:  # it has no warm start, but its steps are far cheaper
            self.model.set_params(alpha=penalty, max_iter=3 * steps).fit(
                self.learned, self.lesson.truth, self.lesson.weights
            )
            self.steps_taken += 1 + int(self.model.n_iter_[0]) // 3
            return
        for done in range(0, steps, _STEPS_AT_ONCE):
            asked = min(_STEPS_AT_ONCE, steps - done)
            self.model.set_params(C=1 / penalty, max_iter=asked).fit(
                self.learned, self.lesson.truth, self.lesson.weights
            )
            self.steps_taken += 1 + int(self.model.n_iter_[0])
            if self.model.n_iter_[0] < asked or not tick((done + asked) / steps):
                return

    def predict(self) -> Array:
        if self.lesson.classes:
            return self.model.predict_proba(self.predicted)
        return self.model.predict(self.predicted)[:, None]
