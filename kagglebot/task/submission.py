"""Writing submission files, and checking them as Kaggle would before one of the day's few is spent."""

import csv
import io
import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kagglebot.errors import InputError
from kagglebot.task.reading import MISSING, TableFile


@dataclass(frozen=True)
class Sample:
    """The sample submission: its header, its ids, and its first row's values."""

    header: tuple[str, ...]
    ids: tuple[str, ...]
    example: tuple[str, ...]

    @classmethod
    def read(cls, path: Path) -> "Sample":
        file = TableFile(path)
        if len(file.columns) < 2:
            raise InputError(f"{path} should have an id column and at least one column to predict.")
        rows = file.read(text=file.columns)
        ids = rows.iloc[:, 0]
        if (faulty := ids[ids.duplicated() | (ids == "")]).size:
            raise InputError(f"{path} has an empty or repeated id: {faulty.iloc[0]!r}.")
        return cls(tuple(file.columns), tuple(ids.tolist()), tuple(rows.iloc[0, 1:]))

    def filled(self, columns: Sequence[Iterable[object]]) -> bytes:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([self.header, *zip(self.ids, *columns, strict=True)])
        return text.getvalue().encode()

    def check(self, content: bytes, name: str, labels: Collection[str] = ()) -> None:
        """Raise an error that names the first fault. `labels` are values known to be right."""
        header, rows = parse(content, name)
        if tuple(header) != self.header:
            hint = " Separate the columns with commas." if len(header) == 1 else ""
            raise InputError(f"{name} has the header {_brief(header)}, but needs {_brief(self.header)}.{hint}")
        if ragged := next((row for row in rows if len(row) != len(header)), None):
            raise InputError(f"{name} needs {len(header)} cells in each row, but has the row {_brief(ragged)}.")
        if len(rows) != len(self.ids):
            raise InputError(f"{name} has {len(rows)} rows, but the sample submission has {len(self.ids)}.")
        ids, *columns = zip(*rows, strict=True)
        self._check_ids(ids, name)
        for title, example, cells in zip(header[1:], self.example, columns, strict=True):
            if (row := _first_bad_cell(cells, example, labels)) is not None:
                fault = f"{cells[row]!r}, which is no finite number" if cells[row].strip() else "an empty cell"
                raise InputError(f"{name} has {fault} in column {title!r}, at {header[0]} {ids[row]}.")

    def _check_ids(self, ids: Sequence[str], name: str) -> None:
        expected = set(self.ids)
        if set(ids) == expected:
            return
        if (stranger := next((one for one in ids if one not in expected), None)) is not None:
            raise InputError(f"{name} has the id {stranger!r}, which the sample submission does not.")
        raise InputError(f"{name} has the id {Counter(ids).most_common(1)[0][0]!r} more than once.")


def parse(content: bytes, name: str) -> tuple[list[str], list[list[str]]]:
    """Header and rows of a plain CSV. Not lenient as TableFile is, because these very bytes go to Kaggle."""
    try:
        rows = [row for row in csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), strict=True) if row]
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except csv.Error as error:
        raise InputError(f"{name} is not valid CSV: {error}.") from None
    if not rows:
        raise InputError(f"{name} is empty.")
    return rows[0], rows[1:]


def as_number(cell: str) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return None


def _first_bad_cell(cells: Sequence[str], example: str, labels: Collection[str]) -> int | None:
    numbers = {cell: as_number(cell) for cell in set(cells).difference(labels)}
    bad = {cell for cell in numbers if not cell.strip()}
    # Some samples hold a 0 where a word belongs, so the sample alone does not make a column numeric.
    has_digits = any(number is not None or any(map(str.isdigit, cell[:2])) for cell, number in numbers.items())
    if as_number(example) is not None and (has_digits or set(cells) <= set(MISSING)):
        bad |= {cell for cell, number in numbers.items() if number is None or not math.isfinite(number)}
    return next(row for row, cell in enumerate(cells) if cell in bad) if bad else None


def _brief(cells: Sequence[str]) -> str:
    text = ",".join(cells)
    return repr(text if len(text) < 100 else text[:100] + "...")
