"""A lesson's rows as a matrix: raw for trees, scaled for networks and kernels, or one-hot for linear models."""

from collections.abc import Iterable, Iterator
from itertools import chain, combinations, compress, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.machine import need_memory
from kagglebot.models.tables.added_columns import added_columns
from kagglebot.models.tables.digits import digit_codes
from kagglebot.models.tables.encoding import TargetEncoder
from kagglebot.models.tables.feature_sets import FeatureSet, parts_of
from kagglebot.models.tables.lessons import Lesson
from kagglebot.models.tables.ngrams import weighted_grams
from kagglebot.models.tables.scaling import scaled

_FEW_LEVELS = 8
_MOST_PAIRED = 10
_MOST_ENCODED_COLUMNS = 120
_MOST_ADDED_CELLS = 40_000_000


def for_trees(lesson: Lesson, features: FeatureSet) -> tuple[Array, Array]:
    """The learned rows and the predicted rows."""
    table = lesson.table
    raw = (column[lesson.rows] for column in [*table.numbers, *table.categories])
    indicators = _indicators(lesson, _FEW_LEVELS, least_levels=4)
    return stacked(lesson, chain(raw, indicators, encoded(lesson, features), added_columns(lesson, features)))


def for_networks(lesson: Lesson, features: FeatureSet) -> tuple[Array, Array, int]:
    """Likewise, scaled and with no gaps, and how many of the first columns vary smoothly."""
    numbers = scaled_numbers(lesson, features)
    smooth = [len(np.unique(column[:2000])) > 3 for column in numbers]
    numbers = [*compress(numbers, smooth), *compress(numbers, np.logical_not(smooth))]
    coded = (((one - one.mean()) / max(one.std(), 0.2)).clip(-4, 4) for one in encoded(lesson, features))
    return *stacked(lesson, chain(numbers, flags(lesson, most_levels=32), coded)), sum(smooth)


def scaled_numbers(lesson: Lesson, features: FeatureSet = "plain") -> list[Array]:
    every = np.arange(len(lesson.rows))
    own = [scaled(column, lesson.rows) for column in lesson.table.numbers]
    return own + [scaled(column, every) for column in added_columns(lesson, features)]


def flags(lesson: Lesson, most_levels: int) -> Iterator[Array]:
    """Whether each number is missing, and the common levels of each category."""
    gaps = (np.isnan(column[lesson.rows]) for column in lesson.table.numbers)
    return chain((gap for gap in gaps if gap.any()), _indicators(lesson, most_levels))


def encoded(lesson: Lesson, features: FeatureSet) -> Iterator[Array]:
    """The target's mean and the log count, for each level of the columns that have many."""
    encoder = TargetEncoder(lesson)
    room = min(_MOST_ENCODED_COLUMNS, _MOST_ADDED_CELLS // lesson.table.rows) // (encoder.width + 1)
    if lesson.table.documents:
        yield from encoder.encode_text(weighted_grams(lesson.table, "words")[lesson.rows])
    coded = (one for one in _coded(lesson, features, encoder) if one.codes.max() >= _FEW_LEVELS)
    for codes, _ in islice((one for one in coded if not one.coarser or encoder.adds_to(one.codes, *one.coarser)), room):
        yield from encoder.encode(codes)
        yield np.log(np.bincount(codes).clip(1), dtype=np.float32)[codes]


def one_hot(lesson: Lesson, features: FeatureSet) -> Any:
    """A sparse matrix with a column for every level that two rows share."""
    from scipy import sparse

    places, width = [], 0
    encoder = TargetEncoder(lesson)
    for codes, coarser in _coded(lesson, features, encoder):
        if len(coarser) > 1 and not encoder.adds_to(codes, *coarser):
            continue
        shared = np.bincount(codes) > 1
        places.append((width + np.cumsum(shared, dtype=np.int32) * shared)[codes])
        width += int(shared.sum()) + 1
    indices = np.stack(places, axis=1).ravel() if places else np.zeros(0, np.int32)
    starts = np.arange(len(lesson.rows) + 1) * len(places)
    return sparse.csr_matrix((np.ones(len(indices), np.float32), indices, starts), (len(lesson.rows), width))


def stacked(lesson: Lesson, columns: Iterable[Array]) -> tuple[Array, Array]:
    """Columns over a lesson's rows as two matrices, each column freed as it is copied."""
    table = lesson.table
    need_memory(6 * len(lesson.rows) * (len(table.numbers) + len(table.categories)), "Its matrix")
    waiting, count = list(columns), len(lesson.learned)
    learned, predicted = (
        np.empty((len(rows), len(waiting)), np.float32, order="F") for rows in (lesson.learned, lesson.predicted)
    )
    while waiting:
        column = waiting.pop()
        learned[:, len(waiting)], predicted[:, len(waiting)] = column[:count], column[count:]
    return learned, predicted


def _indicators(lesson: Lesson, most_levels: int, least_levels: int = 2) -> Iterator[Array]:
    table = lesson.table
    most_levels = min(most_levels, _MOST_ADDED_CELLS // (table.rows * len(table.categories) or 1))
    for column in table.categories:
        counts, codes = np.bincount(column), column[lesson.rows]
        if len(counts) >= least_levels:
            common = int((counts >= max(5, table.rows / 500)).sum())
            yield from (codes == level for level in range(1 if len(counts) == 2 else min(most_levels, common)))


class _Coded(NamedTuple):
    codes: Array
    coarser: tuple[Array, ...] = ()
    """Codes that these subdivide: a number's ranges, or a pair's two columns."""


def _coded(lesson: Lesson, features: FeatureSet, encoder: TargetEncoder) -> Iterator[_Coded]:
    """Columns over the lesson's rows, those that say most about the target first."""
    singles = [_Coded(column[lesson.rows]) for column in lesson.table.categories]
    parts = set(parts_of(features))
    for exact in lesson.table.values if parts & {"values", "pairs", "digits"} else []:
        singles.append(_Coded(codes := exact.codes[lesson.rows], (exact.ranges[codes],)))
    singles.sort(key=lambda one: encoder.strength(one.codes), reverse=True)
    yield from singles
    for column in lesson.table.numbers if "digits" in parts else []:
        for codes, ranges in digit_codes(column[lesson.rows]):
            if encoder.adds_to(codes, ranges):
                yield _Coded(codes)
    if "pairs" in parts:
        for first, second in sorted(combinations(range(min(len(singles), _MOST_PAIRED)), 2), key=sum):
            one, other = singles[first].codes, singles[second].codes
            codes, levels = pd.factorize(one.astype(np.int64) * (int(other.max()) + 1) + other)
            if len(levels) < 0.9 * len(codes):
                yield _Coded(codes, (one, other))
