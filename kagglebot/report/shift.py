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
    cells, first_test = column.iloc[np.concatenate(sides)].reset_index(drop=True), len(sides[0])
    if cells.dtype.kind in "fM" and (known := cells.notna().to_numpy()).any():
        ends = cells.quantile([0.005, 0.995], interpolation="nearest").tolist()
        placed = (cells - ends[0]) / (ends[1] - ends[0]) if ends[1] > ends[0] else (cells > ends[0]).astype(float)
        bins = np.where(known, np.nan_to_num(placed.to_numpy(float) * _BINS).clip(0, _BINS - 1), _BINS).astype(int)
        low, high = (f"{end:%Y-%m-%d}" if cells.dtype.kind == "M" else amount(end) for end in ends)
        lacking, drawn = "Empty", _BINS
    else:
        commonest = cells.value_counts().index[:_BINS]
        bins = commonest.get_indexer(pd.Index(cells)) % (_BINS + 1)
        low, high, lacking, drawn = "commonest", "rarer", "Other values", len(commonest)
    shares = np.array([np.bincount(own, minlength=_BINS + 1) / len(own) for own in np.split(bins, [first_test])])
    rest = shares[:, -1]
    remark = f"{lacking}: {share(rest[0])} of train, {share(rest[1])} of test." if rest.any() else ""
    return Spread(name, shares[:, :drawn], (low, high), remark)
