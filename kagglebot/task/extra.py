"""Training rows from other files. They are learned from, and never validated on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.task.columns import Column, read_like
from kagglebot.task.findings import GIVEN, Finding
from kagglebot.task.labels import clean_labels
from kagglebot.task.numbers import as_numbers
from kagglebot.task.reading import TableFile
from kagglebot.task.row_files import FileRows
from kagglebot.task.target import Target

_MOST_STRANGE_LABELS = 0.05


@dataclass(frozen=True)
class Rows:
    """The columns hold train's rows, then any extra ones, then test's."""

    columns: list[Column]
    targets: tuple[Target, ...]

    @property
    def train_rows(self) -> int:
        return len(self.targets[0].truth)


@dataclass(frozen=True)
class Extra:
    """Adds files' rows to a table's."""

    train: FileRows
    test: FileRows
    target_names: list[str]
    features: list[str]
    asked: bool
    """Whether the user named the files. One that does not fit is then an error, and is otherwise passed over."""

    def add(self, rows: Rows, paths: Sequence[Path], findings: list[Finding]) -> Rows:
        for path in paths:
            try:
                before, (rows, repeats) = rows.train_rows, self._appended(rows, TableFile(path))
            except InputError as error:
                if self.asked:
                    raise InputError(f"{path} cannot be `extra_data`: {error}") from None
                findings.append(Finding("not used", path.name, str(error), notable=True))
                continue
            reason = GIVEN if self.asked else "it has train's columns"
            reason += f"; {repeats:,} more repeat a row that is there already" * bool(repeats)
            findings.append(
                Finding("extra rows", f"{rows.train_rows - before:,} from {path.name}", reason, notable=True)
            )
        return rows

    def _appended(self, rows: Rows, file: TableFile) -> tuple[Rows, int]:
        names, commas = self.target_names, file.is_comma_separated
        file.spell_as([*names, self.train.id_name, *(column.name for column in rows.columns)])
        absent = [column.name for column in rows.columns if column.name not in file.columns]
        if lacking := [name for name in names if name not in file.columns] or absent * (
            2 * len(absent) > len(rows.columns)
        ):
            raise InputError(f"it has no column {lacking[0]!r}")
        frame = file.read(text={*names, *{self.train.id_name} & {*file.columns}}).reset_index(drop=True)
        frame = frame.assign(**dict.fromkeys(absent, ""))
        own = [[name] for name in names] if len(rows.targets) == len(names) else [names]
        truths = [_truth(target, frame[columns], commas) for target, columns in zip(rows.targets, own, strict=True)]
        cells = {column.name: read_like(column, frame[column.name], commas) for column in rows.columns}
        # A copy of a validation row would give its answer away, and so would a copy of a test row.
        shared = [column for column in rows.columns if column.name in self.features and column.name not in absent]
        known, new = (
            pd.util.hash_pandas_object(pd.DataFrame(table), index=False)
            for table in ({one.name: one.cells for one in shared}, {one.name: cells[one.name] for one in shared})
        )
        repeated = new.isin(known).to_numpy() | self._edited_copies(frame, truths[0], rows.targets[0])
        labelled, first_test = np.isfinite(truths).all(axis=0), rows.train_rows
        kept = labelled & ~repeated
        parts = ([one.cells[:first_test], cells[one.name][kept], one.cells[first_test:]] for one in rows.columns)
        columns = [
            replace(one, cells=pd.concat(three, ignore_index=True))
            for one, three in zip(rows.columns, parts, strict=True)
        ]
        targets = (
            replace(target, truth=np.concatenate([target.truth, truth[kept].astype(target.truth.dtype)]))
            for target, truth in zip(rows.targets, truths, strict=True)
        )
        return Rows(columns, tuple(targets)), int((labelled & repeated).sum())

    def _edited_copies(self, frame: pd.DataFrame, truth: Array, target: Target) -> Array:
        """Marks train's own rows, cleaned or rounded: those with the same id, or else place, if the targets agree."""
        ids, places = frame.get(self.train.id_name), np.arange(len(frame))
        if ids is not None and self.train.ids is not None and self.train.ids.is_unique:
            places = pd.Index(self.train.ids).get_indexer(pd.Index(ids))
        places = pd.Index(self.train.used).get_indexer(pd.Index(places))
        paired = (places >= 0) & np.isfinite(truth)
        tolerance = 0 if target.classes else 0.02 * target.truth.std()
        copies = paired.any() and (np.abs(truth[paired] - target.truth[places[paired]]) <= tolerance).mean() > 0.98
        if not self.asked and copies:
            raise InputError("it holds train's own rows; name it as `extra_data` to take its others")
        if not self.asked and ids is not None and self.test.ids is not None and ids.isin(self.test.ids).any():
            raise InputError("it has test's ids; if its rows are other ones, name it as `extra_data`")
        return paired & copies


def _truth(target: Target, cells: pd.DataFrame, comma_separated: bool) -> Array:
    """NaN for a row that has none."""
    first = cells.iloc[:, 0]
    if cells.shape[1] > 1:
        ones = cells.isin(["1", "1.0"]).to_numpy()
        truth = np.where(ones.sum(axis=1) == 1, ones.argmax(axis=1), np.nan)
    elif target.classes:
        places = {label: place for place, label in enumerate(target.classes)}
        truth = clean_labels(first, target.classes[0]).map(places).reindex(first.index).to_numpy(float, na_value=np.nan)
    else:
        truth = as_numbers(first, comma_separated)[0]
        truth = truth if target.log_offset is None else np.where(truth + target.log_offset > 0, truth, np.nan)
    if (strange := np.isnan(truth) & (first != "").to_numpy()).mean() > _MOST_STRANGE_LABELS:
        raise InputError(f"its {first.name!r} has values that train's could not, such as {first[strange].iloc[0]!r}")
    return truth
