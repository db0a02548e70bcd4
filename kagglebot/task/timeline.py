"""Recognising a forecast: the test rows are the same series as train's, at later dates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.task.columns import Column, Kind

_ROWS_STUDIED = 50_000
_LEAST_STEPS = 12
_MOST_KEYS = 5
_DAYS_BEFORE, _DAYS_AFTER = 3, 9


@dataclass(frozen=True, eq=False)
class Timeline:
    """Every array is over the table's rows."""

    column: str
    days: Array
    """Since 1970, with fractions."""
    keys: dict[str, Array]
    """Codes of the columns that together name a series."""
    series: Array
    step: float
    horizon: float
    """In days, as `step` is."""
    countries: "pd.Categorical[str]"
    """ISO codes, or "" where the country is not known."""

    def holidays(self) -> pd.DataFrame:
        """A line for each row that is near a public holiday: the `row`, the holiday's `name`, and the days `since`."""
        import holidays

        day = np.floor(self.days).astype(np.int64)
        first, last = np.array([day.min(), day.max()], "M8[D]").astype("M8[Y]").astype(int) + 1970
        near = [
            (country, int(np.datetime64(date, "D").astype(int)) + since, name, since)
            for country in filter(None, self.countries.categories)
            for date, name in holidays.country_holidays(
                country, years=range(first - 1, last + 2), language="en_US"
            ).items()
            if name != "Sunday"  # every one is a holiday in some calendars
            for since in range(-_DAYS_BEFORE, _DAYS_AFTER + 1)
        ]
        rows = pd.DataFrame({"country": self.countries.astype(object), "day": day, "row": np.arange(len(day))})
        dates = pd.DataFrame(near, columns=["country", "day", "name", "since"]).astype(
            {"day": np.int64, "country": object}
        )
        return rows.merge(dates)


def find_timeline(
    columns: Sequence[Column], along: str | None, train_rows: int, country: str | None
) -> Timeline | None:
    dates = next((column for column in columns if column.name == along and column.kind is Kind.DATE), None)
    if dates is None or dates.cells.isna().any():
        return None
    days = ((dates.cells - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy()
    if (keys := _keys(columns, days, train_rows)) is None:
        return None
    series = pd.DataFrame(keys).groupby(list(keys)).ngroup().to_numpy() if keys else np.zeros(len(days), np.int64)
    steps = np.diff(np.unique(days[:train_rows]))
    if len(steps) < _LEAST_STEPS or np.isin(series[train_rows:], series[:train_rows]).mean() < 0.9:
        return None
    if np.mean(np.abs(steps / np.median(steps) - 1) < 0.2) < 0.6:  # events, such as trips, and no series
        return None
    horizon = days[train_rows:].max() - days[:train_rows].max()
    countries = _countries(columns, country, len(days))
    return Timeline(dates.name, days, keys, series, float(np.median(steps)), max(horizon, steps.min()), countries)


def _keys(columns: Sequence[Column], days: Array, train_rows: int) -> dict[str, Array] | None:
    """The fewest columns that tell a date's rows apart. A key has most of its values on most dates."""
    studied = np.argsort(days[:train_rows], kind="stable")[-_ROWS_STUDIED:]
    groups, dates = pd.factorize(days[studied])
    candidates = {}
    for column in (one for one in columns if one.kind in (Kind.CATEGORY, Kind.NUMBER)):
        codes, levels = pd.factorize(column.cells.iloc[studied], use_na_sentinel=False)
        if len(levels) * len(dates) < 2 * len(studied) and _split(groups, codes).max() > 0.6 * len(levels) * len(dates):
            candidates[column] = codes
    keys: dict[str, Array] = {}
    while groups.max() + 1 < 0.99 * len(studied):
        if not candidates or len(keys) == _MOST_KEYS:
            return None
        best = max(candidates, key=lambda column: _split(groups, candidates[column]).max())
        groups = _split(groups, candidates.pop(best))
        keys[best.name] = pd.factorize(best.cells, sort=True, use_na_sentinel=False)[0]
    return keys


def _split(groups: Array, codes: Array) -> Array:
    return pd.factorize(groups * (codes.max() + 1) + codes)[0]


def _countries(columns: Sequence[Column], given: str | None, rows: int) -> "pd.Categorical[str]":
    from holidays.registry import COUNTRIES

    def plain(name: str) -> str:
        return re.sub(r"\W|_", "", name).lower()

    by_name = {plain(spellings[0]): spellings[1] for spellings in COUNTRIES.values()}
    by_code = {plain(code): spellings[1] for spellings in COUNTRIES.values() for code in spellings[1:]}
    if given:
        if not (code := (by_name | by_code).get(plain(given))):
            raise InputError(f"`country` is {given!r}, whose holidays are not known. Give a name or an ISO code.")
        return pd.Categorical([code] * rows)
    for column in (one for one in columns if one.kind is Kind.CATEGORY):
        known = by_name | by_code if "country" in column.name.lower() else by_name  # CA is a state too
        places, values = pd.factorize(column.cells)
        codes = np.array([known.get(plain(value), "") for value in values[:300]])
        if len(codes) == len(values) and (codes != "").mean() > 0.6:
            return pd.Categorical(codes[places])
    return pd.Categorical([""] * rows)
