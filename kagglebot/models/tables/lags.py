"""The `forecast` feature set: what a series did a whole horizon ago, and the holidays near each row."""

import math
from collections.abc import Iterator

import numpy as np

from kagglebot.arrays import Array
from kagglebot.models.tables.lessons import Lesson

_WINDOWS = (1, 7, 28, 91)
"""In steps."""


def forecast_columns(lesson: Lesson) -> Iterator[Array]:
    if (timeline := lesson.table.timeline) is None:
        return
    near = timeline.holidays()
    nearest = near.iloc[near["since"].abs().argsort(kind="stable")].drop_duplicates("row").set_index("row")
    if len(nearest):
        yield nearest["since"].reindex(lesson.rows).to_numpy(float)
        yield nearest["name"].astype("category").cat.codes.reindex(lesson.rows).to_numpy(float)

    # Series lie far apart on one axis, so that a search never crosses from one into another.
    lags = {math.ceil(timeline.horizon / cycle) * cycle for cycle in (max(7, timeline.step), 364)}
    apart = np.ptp(timeline.days) + max(lags) + (max(_WINDOWS) + 1) * timeline.step
    places = timeline.series * apart + timeline.days
    order = np.argsort(places[lesson.learned], kind="stable")
    known, sums = places[lesson.learned][order], np.concatenate([[0], np.cumsum(lesson.truth[order])])
    for lag in sorted(lags):
        ends = places[lesson.rows] - lag + 1e-6
        last = np.searchsorted(known, ends)
        for window in _WINDOWS:
            first = np.searchsorted(known, ends - window * timeline.step)
            yield np.where(last > first, (sums[last] - sums[first]) / np.maximum(last - first, 1), np.nan)
