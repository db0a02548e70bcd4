"""A table's features, as numbers, category codes and text. Nothing here has seen the target."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.task.columns import Column, Kind, from_text
from kagglebot.task.splits import id_parts
from kagglebot.task.timeline import Timeline

_DAY = pd.Timedelta(days=1)
_RANGES = 24
_MOST_EXACT_CELLS = 20_000_000
_MOST_SPLIT = 50_000
"""Strings are cut into parts if there are no more different ones than this."""


@dataclass(frozen=True)
class ExactValues:
    codes: Array
    ranges: Array
    """For each code, which of a few equally full ranges its value lies in."""


@dataclass(eq=False)
class Table:
    """Every array holds train's rows, then test's."""

    train_rows: int
    rows: int
    numbers: list[Array] = field(default_factory=list)
    categories: list[Array] = field(default_factory=list)
    """Codes, with 0 for the commonest."""
    values: list[ExactValues] = field(default_factory=list)
    """Such codes for the exact values of numbers that repeat. They may be categories in disguise."""
    documents: list[str] = field(default_factory=list)
    number_sources: list[str] = field(default_factory=list)
    category_sources: list[str] = field(default_factory=list)
    """The name of the column that each was made from."""
    columns: dict[str, "pd.Series[Any]"] = field(default_factory=dict)
    """As they were read, for users' own code."""
    extra_rows: int = 0
    """How many of train's rows, the last, are from other files."""
    weights: Array | None = None
    """Of train's rows."""
    timeline: Timeline | None = None
    derived: dict[str, Any] = field(default_factory=dict)
    """What models have made of the text, for all folds to share."""

    @property
    def cells(self) -> int:
        return self.rows * (len(self.numbers) + len(self.categories))

    def digest(self) -> bytes:
        digest = hashlib.sha256("\0".join(self.documents).encode())
        for kind in (self.numbers, self.categories, [one.codes for one in self.values]):
            digest.update(b"kind")
            for array in kind:
                digest.update(array.data)
        if self.weights is not None:
            digest.update(self.weights.tobytes())
        if self.timeline and any(self.timeline.countries.categories):
            digest.update(repr(list(self.timeline.countries.categories)).encode())
        return digest.digest()

    @cached_property
    def columns_hash(self) -> str:
        """Users' code sees more than `digest` covers, such as a category's spelling."""
        digest = hashlib.sha256(repr(list(self.columns)).encode())
        for cells in self.columns.values():
            digest.update(pd.util.hash_pandas_object(cells, index=False).to_numpy().tobytes())
        return digest.hexdigest()[:12]

    def frame(self, rows: Array) -> pd.DataFrame:
        return pd.DataFrame({name: cells.iloc[rows] for name, cells in self.columns.items()}).reset_index(drop=True)

    def name_sources(self, name: str) -> None:
        """Of all that was added since the last call."""
        self.number_sources += [name] * (len(self.numbers) - len(self.number_sources))
        self.category_sources += [name] * (len(self.categories) - len(self.category_sources))

    def recurs(self, codes: Array) -> bool:
        """Whether test rows meet these values in train often enough for anything to be learned from them."""
        seen = np.bincount(codes[: self.train_rows], minlength=codes.max() + 1)
        return bool((seen > 0).sum() > 1 and (seen[codes[self.train_rows :]] > 0).mean() > 0.2)

    def add_number(self, numbers: "pd.Series[Any]", exact: bool = False) -> None:
        array = numbers.to_numpy(float, na_value=np.nan)
        if numbers[: self.train_rows : 1 + self.train_rows // 20_000].nunique(dropna=False) < 2 and not exact:
            return
        if np.nanmin(np.abs(array), initial=np.inf) > 1e6:  # float32 would blur long codes and timestamps
            array = array - np.nanmin(array, initial=np.inf)
        self.numbers.append(array.clip(-1e30, 1e30).astype(np.float32))
        studied = numbers[:: 1 + len(numbers) // 20_000]
        if exact and 2 < studied.nunique() < 0.4 * len(studied) and self.recurs(codes := by_frequency(array)):
            value_of = np.empty(codes.max() + 1)
            value_of[codes] = array
            edges = np.unique(np.nanquantile(array[:: 1 + len(array) // 20_000], np.linspace(0, 1, _RANGES + 1)))
            self.values.append(ExactValues(codes, np.searchsorted(edges, value_of).astype(np.int8)))

    def add_category(self, cells: "pd.Series[Any]") -> None:
        if self.recurs(codes := by_frequency(cells)):
            self.categories.append(codes)


def by_frequency(cells: "Array | pd.Series[Any]") -> Array:
    codes, _ = pd.factorize(cells, sort=True, use_na_sentinel=False)
    ranks = np.argsort(-np.bincount(codes), kind="stable").argsort()
    return ranks.astype(np.int16 if len(ranks) < 2**15 else np.int32)[codes]


def build_table(columns: Sequence[Column], ids: Column | None, train_rows: int, by_time: bool) -> Table:
    table = Table(train_rows, len(columns[0].cells))
    for column in columns:
        if column.kind is Kind.NUMBER:
            table.add_number(column.cells, exact=True)
        elif column.kind is Kind.DATE:
            _add_calendar(table, column.cells, by_time)
        elif column.kind is Kind.CATEGORY:
            table.add_category(column.cells)
            _add_parts(table, column.cells)
        elif column.kind is Kind.TEXT:
            table.add_number(column.cells.str.len())
            table.add_number(column.cells.str.count(" "))
        table.name_sources(column.name)
        halved = column.kind is Kind.NUMBER and table.rows * len(columns) > _MOST_EXACT_CELLS
        table.columns[column.name] = column.cells.astype(np.float32) if halved else column.cells
    if texts := [column.cells.tolist() for column in columns if column.kind is Kind.TEXT]:
        table.documents = ["\n".join(row) for row in zip(*texts, strict=True)]
    if ids and (parts := id_parts(ids)) is not None:
        table.add_number(parts.groupby(0)[0].transform("size"))
        table.name_sources(ids.name)
    return table


def _add_calendar(table: Table, times: "pd.Series[Any]", by_time: bool) -> None:
    known = times[: table.train_rows]
    years = (known.max() - known.min()) / _DAY / 365
    if not by_time:
        table.add_number((times - known.min()) / _DAY)
    # To look ahead, a part of the calendar must have come round again. Otherwise it only names the past.
    yearly = years > 1.5 or not by_time
    for part in ("hour", "day_of_week", *(("month",) if yearly else ())):
        table.add_category(getattr(times.dt, part))
    for part in ("hour", "minute", "day_of_week", *(("year", "day_of_year") if yearly else ())):
        table.add_number(getattr(times.dt, part), exact=part == "day_of_year" and years > 1.5)


def _add_parts(table: Table, cells: "pd.Series[str]") -> None:
    """Strings such as B/0/P, C85 or "Braund, Mr. Owen" hold several facts."""
    codes, distinct = pd.factorize(cells)
    if not 30 < len(distinct) <= _MOST_SPLIT:
        return
    words = pd.Series(distinct, dtype=object).str.findall(r"[^\W\d_]+|\d+")
    places = [0, 1, -1] if words.map(len).median() > 2 else [0, -1]
    for place in places:
        part = from_text("part", words.str[place].fillna("").astype("string"))
        spread = part.cells.iloc[codes].reset_index(drop=True)
        if part.kind is Kind.NUMBER:
            table.add_number(spread)
        elif part.cells.nunique() < 0.8 * len(distinct):
            table.add_category(spread)
    if len(distinct) > 0.3 * len(cells):
        table.add_number(cells.str.len())
