"""From the rows of train and test to a Table and its folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.task.columns import Column, Kind, read_column
from kagglebot.task.extra import Extra, Rows
from kagglebot.task.findings import GIVEN, Finding, Hints, listed
from kagglebot.task.metrics import Needs
from kagglebot.task.row_files import FileRows
from kagglebot.task.splits import Split, split_table, with_extra_rows
from kagglebot.task.table import Table, build_table
from kagglebot.task.target import Target
from kagglebot.task.timeline import find_timeline

_UNUSED = {
    Kind.CONSTANT: "every training row has the same value",
    Kind.ROW_NUMBER: "it counts the rows",
    Kind.FILE: "they name files, which a table model does not open",
}
_WHY_KIND = {
    Kind.NUMBER: "their cells are numbers; values that repeat are also tried as categories",
    Kind.DATE: "their cells are dates, from which calendar parts are taken",
    Kind.CATEGORY: "their cells are short strings",
    Kind.TEXT: "their cells average five words or more",
}


@dataclass(frozen=True)
class TableReader:
    train: pd.DataFrame
    test: pd.DataFrame
    train_file: FileRows
    test_file: FileRows
    target_names: list[str]
    id_column: str | None
    comma_separated: bool
    hints: Hints
    findings: list[Finding]

    def read(
        self, targets: tuple[Target, ...], split: Split | None, extra: Sequence[Path]
    ) -> tuple[Table, Split, tuple[Target, ...]]:
        """`split` is the user's own, if there is one. The targets that come back cover the extra rows too."""
        own_rows, weights = len(self.train), self._weights()
        columns, ids, group = self._columns()
        split = (
            replace(split, along=group.name if group else None) if split else split_table(columns, ids, targets, group)
        )
        rows = Rows(columns, targets)
        asked = self.hints.extra_data is not None
        if extra and columns and (asked or split.along or split.groups is None):  # the groups in ids cannot be matched
            # A group column that is no feature must still keep its extra rows out of its own fold.
            aside = [group] if group and group not in columns else []
            source = Extra(self.train_file, self.test_file, self.target_names, [one.name for one in columns], asked)
            rows = source.add(Rows(columns + aside, targets), extra, self.findings)
        if added := rows.train_rows - own_rows:
            split = with_extra_rows(split, added, next((one for one in rows.columns if one.name == split.along), None))
            ids = None  # extra rows have none
        columns = rows.columns[: len(columns)]
        table = build_table(columns, ids, rows.train_rows, split.by_time) if columns else None
        if table is None or not table.cells:
            raise InputError("Train and test share no column that could be learned from.")
        if added:
            table.extra_rows = added
            table.add_number(pd.Series(np.repeat([0, 1, 0], [own_rows, added, len(self.test)])), exact=True)
            table.name_sources("")
        table.weights = None if weights is None else np.concatenate([weights, np.ones(added, np.float32)])
        if split.by_time and targets[0].metric.needs is Needs.NUMBER:
            self._look_for_series(table, columns, split)
        return table, split, rows.targets

    def _columns(self) -> tuple[list[Column], Column | None, Column | None]:
        """The features, the ids and the groups."""
        train, test, id_column, hints, findings = self.train, self.test, self.id_column, self.hints, self.findings
        names = [name for name in train.columns if name not in (*self.target_names, id_column, hints.weight)]
        findings.append(
            Finding("rows", f"{len(train):,} training and {len(test):,} test rows", "a table", notable=True)
        )
        if train_only := [name for name in names if name not in test.columns or _is_empty(test[name])]:
            findings.append(Finding("not features", listed(train_only), "test has no values for them", notable=True))
        if test_only := [name for name in test.columns if name not in train and name != id_column]:
            findings.append(Finding("not features", listed(test_only), "train lacks them", notable=True))
        shared = [name for name in names if name not in train_only]
        # Popping frees each column as it is converted.
        columns = [read_column(train.pop(name), test.pop(name), self.comma_separated) for name in shared]
        ids = read_column(train[id_column], test[id_column]) if id_column and id_column in train else None
        if ids and ids.kind is Kind.DATE:
            columns.append(ids)
        group = None
        if hints.group:
            known = {column.name: column for column in columns} | ({ids.name: ids} if ids else {})
            if hints.group not in known and hints.group not in train:
                raise InputError(f"`group` is {hints.group!r}, but the train file has no such column.")
            group = known.get(hints.group) or read_column(train[hints.group], train[hints.group][:0])
        findings += _describe(columns)
        if any(column.kind is Kind.FILE for column in [*columns, *filter(None, [ids])]) and hints.rows != "table":
            raise InputError(
                "The rows name files, but they are not images that are in the competition's folder. "
                'To train on the other columns alone, put rows = "table" in kagglebot.toml.'
            )
        return sorted((one for one in columns if one.kind not in _UNUSED), key=lambda one: one.name), ids, group

    def _weights(self) -> Array | None:
        if (name := self.hints.weight) is None:
            return None
        if name not in self.train:
            raise InputError(f"`weight` is {name!r}, but the train file has no such column.")
        cells = read_column(self.train[name], self.train[name][:0], self.comma_separated).cells
        if cells.dtype.kind != "f" or not (cells >= 0).all() or not cells.any():
            raise InputError(f"The weight column {name!r} needs a number of 0 or more in every row.")
        self.findings.append(Finding("row weights", name, GIVEN, notable=True))
        return (cells / cells.mean()).to_numpy(np.float32)

    def _look_for_series(self, table: Table, columns: list[Column], split: Split) -> None:
        table.timeline = timeline = find_timeline(columns, split.along, table.train_rows, self.hints.country)
        if timeline:
            keys = f" by {listed(list(timeline.keys))}" if timeline.keys else ""
            found = f"{timeline.series.max() + 1:,} series{keys}, {timeline.horizon:g} days ahead"
            self.findings.append(Finding("forecast", found, "test has train's series at later dates", notable=True))
            if known := [code for code in timeline.countries.categories if code]:
                self.findings.append(
                    Finding("holidays", listed(known), GIVEN if self.hints.country else "a column names them")
                )


def _is_empty(cells: "pd.Series[str]") -> bool:
    return bool(cells.isna().all() or (cells.dtype.kind not in "iufbM" and (cells == "").all()))


def _describe(columns: Sequence[Column]) -> list[Finding]:
    findings = []
    for kind in Kind:
        if names := [column.name for column in columns if column.kind is kind]:
            topic, reason = ("not features", _UNUSED[kind]) if kind in _UNUSED else (str(kind), _WHY_KIND[kind])
            findings.append(Finding(topic, listed(names), reason))
    return findings + [
        Finding("gaps", f"{column.strays} cells of {column.name!r}", f"they are not {column.kind}", notable=True)
        for column in columns
        if column.strays
    ]
