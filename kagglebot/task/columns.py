"""What kind of thing each column holds. Train and test are judged together, and never with the target."""

import warnings
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from kagglebot.errors import InputError
from kagglebot.task.numbers import as_numbers
from kagglebot.task.reading import MISSING

_CELLS_STUDIED = 2000
_MOSTLY = 0.95
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}\b"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ,]+\d\d|[A-Za-z]{3,9} \d\d?, \d{4}"
)
_FILE_NAME = r".*\.(?:jpe?g|png|tiff?|bmp|gif|dcm|wav|mp3|ogg|flac|mp4|npy)"


class Kind(StrEnum):
    NUMBER = "numbers"
    DATE = "dates"
    CATEGORY = "categories"
    TEXT = "text"
    FILE = "file names"
    CONSTANT = "constant"
    ROW_NUMBER = "row numbers"


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    cells: "pd.Series[Any]"
    """Train's rows, then test's: floats, naive times, or strings with "" for a gap."""
    strays: int = 0
    """Cells that are not of its kind, and count as gaps."""


def read_column(train: "pd.Series[Any]", test: "pd.Series[Any]", comma_separated: bool = True) -> Column:
    name, parts = str(train.name), (train, test)
    if all(part.dtype.kind in "iuf" for part in parts):
        numbers = np.concatenate([part.to_numpy(float, na_value=np.nan) for part in parts])
        column = Column(name, Kind.NUMBER, pd.Series(np.where(np.isfinite(numbers), numbers, np.nan)))
    elif all(part.dtype.kind == "M" for part in parts):
        column = Column(name, Kind.DATE, pd.concat(map(_naive, parts), ignore_index=True))
    else:
        column = _from_both(name, as_text(train), as_text(test), comma_separated)
    learned = column.cells.iloc[: len(train)]
    if learned.isna().all() or (learned == learned.iloc[0]).all():
        return Column(name, Kind.CONSTANT, column.cells)
    if column.kind is Kind.NUMBER and _counts_rows(column.cells, len(train)):
        return Column(name, Kind.ROW_NUMBER, column.cells)
    return column


def read_like(column: Column, cells: "pd.Series[Any]", comma_separated: bool) -> "pd.Series[Any]":
    """Another file's cells, as the same kind of thing."""
    if column.cells.dtype.kind not in "fM":
        return _normalised(as_text(cells))
    if cells.isna().all() or (cells.dtype.kind not in "iufM" and as_text(cells).isin(MISSING).all()):
        return pd.Series(None, range(len(cells)), column.cells.dtype)
    read = read_column(cells, cells[:0], comma_separated).cells
    if read.dtype.kind != column.cells.dtype.kind:
        raise InputError(f"its column {column.name!r} does not hold {column.kind}, as train's does")
    return read


def _from_both(name: str, train: "pd.Series[str]", test: "pd.Series[str]", comma_separated: bool) -> Column:
    """Together, since one file can settle what the other leaves open. Apart, if they write their dates differently."""
    together = from_text(name, pd.concat([train, test], ignore_index=True), comma_separated)
    if together.kind is Kind.DATE and together.strays < min(len(train), len(test)) / 2:
        return together
    if not any(part[:_CELLS_STUDIED].str.match(_DATE).mean() > 0.5 for part in (train, test) if len(part)):
        return together
    apart = [from_text(name, part, comma_separated) for part in (train, test)]
    if all(part.kind is Kind.DATE for part in apart):
        cells = pd.concat([part.cells for part in apart], ignore_index=True)
        return Column(name, Kind.DATE, cells, sum(part.strays for part in apart))
    if {part.kind for part in apart} == {Kind.DATE, Kind.NUMBER}:
        raise InputError(
            f"Column {name!r} holds {apart[0].kind} in train but {apart[1].kind} in test. Save both as year-month-day."
        )
    return together


def _normalised(cells: "pd.Series[str]") -> "pd.Series[str]":
    """One spelling for what looks the same, such as a Mac's accents or a no-break space."""
    codes, distinct = pd.factorize(cells)
    plain = distinct.str.normalize("NFKC")
    return cells if plain.equals(distinct) else pd.Series(plain[codes], cells.index, name=cells.name)


def as_text(cells: "pd.Series[Any]") -> "pd.Series[str]":
    if cells.dtype.kind == "f":
        cells = cells.replace([np.inf, -np.inf], np.nan).convert_dtypes()  # or code 12 would read 12.0 in one file
    return cells.astype("string").fillna("")


def from_text(name: str, cells: "pd.Series[str]", comma_separated: bool = True) -> Column:
    cells = cells.rename(name)
    filled = cells[~cells.isin(MISSING)]
    studied = filled.iloc[:: 1 + len(filled) // _CELLS_STUDIED]
    if studied.empty:
        return Column(name, Kind.CATEGORY, cells)
    if studied.str.match(_DATE).mean() > _MOSTLY and (dates := _as_dates(cells, studied)) is not None:
        return Column(name, Kind.DATE, dates, len(filled) - int(dates.notna().sum()))
    if studied.str.fullmatch(r"[^A-Za-z]*(?:[eE][-+]?\d+)?").mean() > _MOSTLY:
        numbers, strays = as_numbers(cells, comma_separated)
        if strays.sum() < (1 - _MOSTLY) * len(filled):
            return Column(name, Kind.NUMBER, pd.Series(numbers), int(strays.sum()))
    if studied.str.lower().str.fullmatch(_FILE_NAME).mean() > _MOSTLY:
        return Column(name, Kind.FILE, cells)
    # Chinese and Japanese put no spaces between words.
    words = studied.str.count(" ") + 1 + studied.str.count("[\u3040-\u9fff]") / 2
    is_prose = words.mean() >= 5 and studied.nunique() > 0.2 * len(studied)
    return Column(name, Kind.TEXT if is_prose else Kind.CATEGORY, _normalised(cells))


def _as_dates(cells: "pd.Series[str]", studied: "pd.Series[str]") -> "pd.Series[Any] | None":
    first = studied.iloc[0]
    if first[:4].isdigit() and first[4] == "-":
        layouts = {"ISO8601"}
    else:
        with warnings.catch_warnings(action="ignore"):  # it warns when the order that we try cannot hold
            orders = (False,) if first[:4].isdigit() else (False, True)
            layouts = {guess_datetime_format(first, dayfirst=order) or "mixed" for order in orders}
    if "mixed" in layouts and first[:1].isdigit() and not any(map(str.isalpha, first[:8])):
        layouts = _short_year_layouts(first)
    readings = [_naive(pd.to_datetime(cells, format=one, errors="coerce", utc=True)) for one in sorted(layouts)]
    best, *others = sorted(readings, key=lambda dates: dates.isna().sum())
    if best[studied.index].notna().mean() <= _MOSTLY:
        return None
    if any(other.isna().sum() == best.isna().sum() and not other.equals(best) for other in others):
        raise InputError(
            f"In column {cells.name!r}, dates such as {first!r} could have the day or the month first. "
            "Save them as year-month-day."
        )
    return best


def _short_year_layouts(example: str) -> set[str]:
    """For dates such as 3/1/21, whose layout pandas does not guess."""
    mark = next(character for character in example if not character.isdigit())
    clock = ["", " %H:%M", " %H:%M:%S"][min(example.count(":"), 2)]
    return {mark.join(order) + clock for order in (("%d", "%m", "%y"), ("%m", "%d", "%y"))}


def _naive(times: "pd.Series[Any]") -> "pd.Series[Any]":
    return pd.to_datetime(times, utc=True).dt.tz_localize(None).dt.as_unit("ms")


def _counts_rows(numbers: "pd.Series[float]", train_rows: int) -> bool:
    """Whole numbers that rise through the train file, with few skipped."""
    steps = np.diff(numbers.to_numpy()[:train_rows])
    return bool((steps >= 1).all() and (steps % 1 == 0).all() and np.median(steps) <= 2)
