"""Does test look like train?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.report.section import Section, amount, share
from kagglebot.task.drift import find_drift, sides_of
from kagglebot.task.findings import listed
from kagglebot.task.table import Table
from kagglebot.task.task import Task

_BINS = 16
_MOST_SHOWN = 6
_MOST_CELLS = 500_000


@dataclass(frozen=True)
class Spread:
    """One column's distribution."""

    name: str
    shares: Array
    """Of each bin, in train and in test."""
    ends: tuple[str, str]
    remark: str


@dataclass(frozen=True, kw_only=True)
class Shift(Section):
    spreads: list[Spread]


def shift(task: Task, table: Table, important: list[str]) -> Section:
    """The `important` columns are drawn if none differs."""
    along, width = task.split.along, table.cells // table.rows
    drift = find_drift(table, along, int(np.clip(_MOST_CELLS // width, 500, 10_000)))
    if drift is None:
        return Section("It cannot be told: there are too few rows or columns to compare.")
    aside, auc = f", {along} aside" if along else "", f"(AUC {drift.auc:.2f}, where 0.5 is chance)"
    remarks = [f"Test differs in {along} by design, and the folds imitate that."] if along else []
    if drift.columns:
        answer = f"No{aside}: a model tells their rows apart by {listed(drift.columns)} {auc}."
        remarks.insert(0, "Validation may then not carry over to test.")
    else:
        answer = f"Yes{aside}: a model cannot clearly tell their rows apart {auc}."
        remarks += ["The columns that matter most are drawn."] * bool(important)
    shown = [name for name in dict.fromkeys([along, *(drift.columns or important)]) if name in table.columns]
    spreads = [_spread(str(name), table.columns[str(name)], sides_of(table)) for name in shown[:_MOST_SHOWN]]
    return Shift(answer, "warning" if drift.columns else "good", remarks, spreads=spreads)


def _spread(name: str, column: "pd.Series[Any]", sides: list[Array]) -> Spread:
    cells = column.iloc[np.concatenate(sides)].reset_index(drop=True)
    if cells.dtype.kind not in "fM" and cells.nunique() > len(cells) / 2:
        name, cells = f"{name} (length)", cells.str.len().astype(float)
    ordered = cells.dtype.kind in "fM" and cells.notna().any()
    if ordered and cells.nunique() > _BINS:
        ends, count = cells.quantile([0.005, 0.995], interpolation="nearest").tolist(), _BINS
        placed = (cells - ends[0]) / (ends[1] - ends[0]) if ends[1] > ends[0] else (cells > ends[0]).astype(float)
        bins = np.where(cells.isna(), -1, np.nan_to_num(placed.to_numpy(float) * count).clip(0, count - 1)).astype(int)
    else:
        values = cells.value_counts().index[:_BINS]
        values = values.sort_values() if ordered else values
        ends, count, bins = [*values[:1], *values[-1:]], len(values), values.get_indexer(pd.Index(cells))
    parts = np.split(bins + 1, [len(sides[0])])  # bin 0 is for the cells that are not drawn
    shares = np.array([np.bincount(own, minlength=count + 1) / len(own) for own in parts])
    rest = f"{'Empty' if ordered else 'Other values'}: {share(shares[0, 0])} of train, {share(shares[1, 0])} of test."
    low, high = map(_end, ends) if ordered else ("commonest", "rarer")
    return Spread(name, shares[:, 1:], (low, high), rest if shares[:, 0].any() else "")


def _end(value: Any) -> str:
    return f"{value:%Y-%m-%d}" if isinstance(value, pd.Timestamp) else amount(value)
