"""A ridge regression on level, trend, seasons and holidays, which can extrapolate where trees cannot.

Each effect is shared by all series, and also fitted for each value of each key. Its size says how far it may stray.
"""

import time
from collections.abc import Iterator
from itertools import product
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat

from kagglebot.arrays import Array
from kagglebot.models.base import Context, Knobs, Pace, Span, Unsized
from kagglebot.models.tables.base import TableModel
from kagglebot.models.tables.judge import Judge, Verdict
from kagglebot.models.tables.lessons import Lesson
from kagglebot.models.tables.scaling import scaled
from kagglebot.task.table import Table

_YEAR = 365.2425
_MOST_VALUES = 25_000_000
"""In the learned rows' sparse matrix, which is copied several times."""
_MOST_DENSE_COLUMNS = 3000
_WAVES, _KEY_WAVES = 8, 3
_STEPS = 16
_PASSES = 4
_FREEDOM = 2
"""Of the t distribution that effects are taken to follow."""
_DRIFTS = (0.1, 0.3, 0.03)
_TRENDS = (1, 0.5, 0)


class Seasonal(Unsized, TableModel):
    name: ClassVar[str] = "seasonal"
    library: ClassVar[str] = "scipy.sparse.linalg"
    refit_alone: ClassVar[bool] = True
    uses_seed: ClassVar[bool] = False
    knobs: ClassVar[Knobs] = {"drift": Span(0.005, 3.0), "penalty": Span(0.05, 30.0)}

    logs: bool | None = None
    drift: PositiveFloat | None = None
    trend: Annotated[float, Field(ge=0, le=1)] | None = None
    penalty: PositiveFloat = 1

    def unsuited(self, table: Table) -> str | None:
        if not table.timeline:
            return "it forecasts a number for series at later dates"
        return "test has too many rows" if (table.rows - table.train_rows) * _width(table) > 2 * _MOST_VALUES else None

    def explore(self, lesson: Lesson, context: Context, judge: Judge) -> Pace:
        could_log = [False, True] if lesson.natural.min() >= 0 and not lesson.in_logs else [False]
        for drift, logs in product(
            [self.drift] if self.drift else _DRIFTS, could_log if self.logs is None else [self.logs]
        ):
            began = time.perf_counter()
            fitted = _Fitted(lesson, logs, drift, self.penalty)
            for trend in _TRENDS if self.trend is None else [self.trend]:
                judge.hear((logs, drift, trend), fitted.predict(trend))
            if judge.seconds_left < 0 and logs == could_log[-1]:
                break
        return Pace(0, time.perf_counter() - began)

    def tuned(self, verdict: Verdict) -> Self:
        logs, drift, trend = verdict.best
        return self.with_defaults(logs=bool(logs), drift=float(drift), trend=float(trend))

    def learn(self, lesson: Lesson, context: Context) -> Array:
        fitted = _Fitted(lesson, bool(self.logs), self.drift or _DRIFTS[0], self.penalty)
        return fitted.predict(1 if self.trend is None else self.trend)


class _Fitted:
    def __init__(self, lesson: Lesson, logs: bool, drift: float, penalty: float) -> None:
        from scipy import sparse

        assert lesson.table.timeline
        self.lesson, self.timeline, natural = lesson, lesson.table.timeline, lesson.natural
        latest = np.argsort(self.timeline.days[lesson.learned], kind="stable")[
            -(_MOST_VALUES // _width(lesson.table)) :
        ]
        self.rows, count = np.concatenate([lesson.learned[latest], lesson.predicted]), len(latest)
        self.days = self.timeline.days[self.rows]
        self.start, self.end = self.days[0], self.days[count - 1]
        self.offset = 0.01 * natural.mean() if logs and natural.min() >= 0 else None
        truth = (natural if self.offset is None else np.log(natural + self.offset))[latest]

        ahead = (self.days - self.end) / (self.end - self.start + self.timeline.step)
        trend = sparse.hstack([*self._by_key(ahead[:, None], 3, 1), _within(self.series, ahead[:, None]) * 0.1], "csr")
        matrix = sparse.hstack([trend, *self._levels(drift), *self._calendar(), *self._covariates()], "csr")
        weights = np.ones(count) if lesson.weights is None else lesson.weights[latest]
        effects = _ridge(matrix[:count], truth - truth.mean(), weights, penalty)
        self.growth = trend[count:] @ effects[: trend.shape[1]]
        self.level = matrix[count:] @ effects + truth.mean() - self.growth

    def predict(self, trend: float) -> Array:
        """`trend` is the part of the past's growth that goes on."""
        numbers = self.level + trend * self.growth
        return self.lesson.from_natural((numbers if self.offset is None else np.exp(numbers) - self.offset)[:, None])

    @property
    def series(self) -> Array:
        return self.timeline.series[self.rows]

    def _levels(self, drift: float) -> Iterator[Any]:
        """Each series' own, and a random walk that stays where the learned rows leave it."""
        yield _flags(self.series) * 10
        knots, width = np.linspace(self.start, self.end, _STEPS, endpoint=False, retstep=True)
        yield from self._by_key(np.clip((self.days[:, None] - knots) / max(width, 1e-9), 0, 1) - 1, drift, drift)

    def _calendar(self) -> Iterator[Any]:
        from dateutil.easter import easter
        from scipy import sparse

        step, span = self.timeline.step, self.end - self.start
        times = pd.to_datetime(self.days, unit="D").round("s")
        weekday, hour = times.day_of_week.to_numpy(), times.hour.to_numpy()
        cycles = [weekday] if step < 7 else []
        cycles += [hour, hour + 24 * (weekday >= 5)] if step < 1 else []
        for codes in cycles:
            yield _flags(codes) * 3
            yield from (_flags(key[self.rows] * 48 + codes) * 0.2 for key in self.timeline.keys.values())
        if step <= 1 and span > 120:
            yield _flags(times.day.to_numpy()) * 0.05
        if span > 0.95 * _YEAR:
            turns = np.arange(1, min(_WAVES, _YEAR / step / 2) + 0.1)
            angles = 2 * np.pi * self.days[:, None] / _YEAR * turns
            waves = np.stack([np.sin(angles) / turns, np.cos(angles) / turns], axis=2).reshape(len(angles), -1)
            yield sparse.csr_matrix(waves * 3)
            yield from (_within(key[self.rows], waves[:, : 2 * _KEY_WAVES]) for key in self.timeline.keys.values())
        if step <= 1 and span > 0.95 * _YEAR:
            yield _flags(times.month.to_numpy() * 32 + times.day.to_numpy()) * 0.3
            years, year = np.unique(times.year, return_inverse=True)
            since = np.floor(self.days) - np.array([easter(one) for one in years], "M8[D]").astype(int)[year]
            yield _flags(np.where((since >= -3) & (since <= 60), since + 4, 0).astype(int))[:, 1:] * 0.3
        if step <= 1 and len(near := self.timeline.holidays()):
            for shared, size in ((["since"], 0.3), (["name", "since"], 0.3), (["country", "name", "since"], 0.4)):
                places = (near["row"], near.groupby(shared).ngroup())
                shape = (len(self.timeline.days), places[1].max() + 1)
                yield sparse.csr_matrix((np.full(len(near), size), places), shape)[self.rows]

    def _covariates(self) -> Iterator[Any]:
        from scipy import sparse

        table, used = self.lesson.table, {self.timeline.column, *self.timeline.keys}
        for source, column in zip(table.number_sources, table.numbers, strict=True):
            if source not in used:
                yield sparse.csr_matrix(scaled(column, self.rows)[:, None] * 0.1)
        for source, column in zip(table.category_sources, table.categories, strict=True):
            if source not in used:
                yield _flags(column[self.rows]) * 0.3

    def _by_key(self, columns: Array, size: float, key_size: float) -> Iterator[Any]:
        from scipy import sparse

        yield sparse.csr_matrix(columns * size)
        yield from (_within(key[self.rows], columns) * key_size for key in self.timeline.keys.values())


def _width(table: Table) -> int:
    """About how many values a row has."""
    assert table.timeline
    return (_STEPS + 2 * _KEY_WAVES + 3) * (2 + len(table.timeline.keys)) + len(table.numbers) + len(table.categories)


def _within(codes: Array, columns: Array) -> Any:
    """A copy of the columns for each code, which is zero in the other codes' rows."""
    from scipy import sparse

    rows, width = columns.shape
    places = (codes.astype(np.int64)[:, None] * width + np.arange(width)).ravel()
    return sparse.csr_matrix(
        (columns.ravel(), places, np.arange(rows + 1) * width), (rows, (int(codes.max()) + 1) * width)
    )


def _flags(codes: Array) -> Any:
    return _within(codes, np.ones((len(codes), 1)))


def _ridge(matrix: Any, truth: Array, weights: Array, penalty: float) -> Array:
    """Most effects are near nothing and a few are large, so each pass eases the penalty on those found large."""
    from scipy import linalg, sparse
    from scipy.sparse.linalg import cg

    weighted = matrix.T.multiply(weights).tocsr()
    gram, wanted = weighted @ matrix, weighted @ truth
    penalties, effects = np.full(len(wanted), float(penalty)), np.zeros(len(wanted))
    for _ in range(_PASSES):
        system = gram + sparse.diags(penalties)
        if matrix.shape[1] <= _MOST_DENSE_COLUMNS:
            effects = linalg.cho_solve(linalg.cho_factor(system.toarray()), wanted)
        else:
            effects = cg(system, wanted, effects, rtol=1e-7, maxiter=500, M=sparse.diags(1 / system.diagonal()))[0]
        noise = max(np.average((truth - matrix @ effects) ** 2, weights=weights), 1e-6 * truth.var(), 1e-30)
        penalties = (_FREEDOM + 1) / (_FREEDOM / penalty + effects**2 / noise)
    return effects
