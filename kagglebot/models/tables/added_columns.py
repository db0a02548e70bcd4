"""Numbers that a feature set adds to the table's own, each over a lesson's rows."""

import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.models.tables.encoding import TargetEncoder
from kagglebot.models.tables.feature_sets import parts_of, transformers_in
from kagglebot.models.tables.lags import forecast_columns
from kagglebot.models.tables.lessons import Lesson
from kagglebot.models.tables.scaling import scaled
from kagglebot.own_code import loaded

_MOST_LOOKUPS = 60


def added_columns(lesson: Lesson, features: str) -> Iterator[Array]:
    if "rows" in parts_of(features):
        yield from _row_statistics(lesson)
    if "forecast" in parts_of(features):
        yield from forecast_columns(lesson)
    yield from islice(_lookups(lesson), _MOST_LOOKUPS)
    for path in transformers_in(features):
        yield from _transformed(lesson, loaded(path))


def _row_statistics(lesson: Lesson) -> Iterator[Array]:
    """Of each row's numbers, on one scale."""
    if len(numbers := lesson.table.numbers) < 3:
        return
    matrix = np.stack([scaled(column, lesson.rows) for column in numbers])
    yield from (matrix.mean(axis=0), matrix.std(axis=0), matrix.min(axis=0), matrix.max(axis=0))
    yield np.sum([np.isnan(column[lesson.rows]) for column in numbers], axis=0)
    yield np.sum([column[lesson.rows] == 0 for column in numbers], axis=0)


def _lookups(lesson: Lesson) -> Iterator[Array]:
    """What the extra rows say of each level: its mean target, and how often they have it."""
    if (known := lesson.reference) is None:
        return
    encoder, count = TargetEncoder(known), len(known.learned)
    for column in [*(exact.codes for exact in lesson.table.values), *lesson.table.categories]:
        codes = column[known.rows]
        yield from (means[count:] for means in encoder.encode(codes))
        yield np.log1p(np.bincount(codes[:count], minlength=codes.max() + 1))[codes[count:]]


def _transformed(lesson: Lesson, given: Any) -> Iterator[Array]:
    """A user's transformer, fitted on the learned rows alone."""
    from sklearn.base import clone

    transformer = clone(given) if hasattr(given, "transform") and not isinstance(given, type) else given()
    learned, predicted = lesson.frames()
    if hasattr(transformer, "fit_transform"):  # which cross-fits, in a target encoder
        first = transformer.fit_transform(learned, lesson.natural)
    else:
        transformer.fit(learned.copy(), lesson.natural)
        first = transformer.transform(learned)
    parts = [
        pd.DataFrame(one.toarray() if hasattr(one, "toarray") else one)
        for one in (first, transformer.transform(predicted))
    ]
    if [len(part) for part in parts] != [len(lesson.learned), len(lesson.predicted)]:
        raise ValueError("the transformer must return one row for each that it is given")
    for _, cells in pd.concat(parts).infer_objects().items():
        if cells.dtype.kind in "iufb":
            with warnings.catch_warnings(action="ignore"):  # of numbers too large for float32
                numbers = cells.to_numpy(np.float32, na_value=np.nan)
            yield np.where(np.isfinite(numbers), numbers, np.nan)
        else:
            yield pd.factorize(cells, sort=True)[0]
