"""Reading a table as people really save it. Every competition file comes in through here."""

import csv
import gzip
import io
import math
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, cast

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from kagglebot.errors import InputError
from kagglebot.machine import need_memory

_DELIMITERS = ",;\t|"
_LINES_SNIFFED = 40
MOST_LINE_CHARACTERS = 4_000_000
_BYTES_STUDIED = 1 << 22
_BYTES_A_NUMBER, _BYTES_A_PIXEL = 12, 2
"""The least that reading takes, with its copies."""
MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"]


class TableFile:
    """A CSV, TSV or Parquet file whose header has been found."""

    reason = "its name"
    """Why it is taken for its role."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_parquet = path.suffix.lower() == ".parquet"
        with self._explained():
            if self.is_parquet:
                from pyarrow import parquet

                names = parquet.read_schema(path).names
            else:
                self._delimiter, self._first_line, names = self._find_header()
        # Spreadsheets pad rows with empty columns, and pandas saves its index under no name.
        self._names = [name.strip() or f"Unnamed: {place}" for place, name in enumerate(names)]
        self.columns = [name for name in self._names if not name.startswith(("Unnamed: ", "__index_level_"))]
        if repeated := [name for name, count in Counter(self.columns).items() if count > 1]:
            raise InputError(f"{path} has more than one column named {repeated[0]!r}. Rename one, or add a header row.")

    @property
    def is_comma_separated(self) -> bool:
        return not self.is_parquet and self._delimiter == ","

    def spell_as(self, names: Collection[str]) -> None:
        """Take another file's spelling for the columns that differ from its only by case."""
        theirs = {name.lower(): name for name in names if name not in self.columns}
        renamed = {name: theirs.pop(name.lower(), name) for name in self.columns if name not in names}
        self._names, self.columns = ([renamed.get(name, name) for name in own] for own in (self._names, self.columns))

    def read(self, text: Collection[str] = (), likely_bytes: Collection[str] = ()) -> pd.DataFrame:
        """`text` columns are kept exactly as spelled; the others are numbers if every cell is one."""
        with self._explained():
            need_memory(self._size_in_memory(bool(likely_bytes)), f"Reading {self.path}")
            table = self._read_parquet(text) if self.is_parquet else self._read_csv(text, likely_bytes)
            if any(pa.types.is_binary(field.type) for field in table.schema):
                raise InputError(f"{self.path} is not UTF-8 text. Save it as 'CSV UTF-8'.")
        frame: pd.DataFrame = table.to_pandas(split_blocks=True, date_as_object=False)
        for field in table.schema:
            if pa.types.is_string(field.type) or pa.types.is_large_string(field.type):
                frame[field.name] = frame[field.name].fillna("").str.strip()
        del table
        pa.default_memory_pool().release_unused()
        frame = self._without_filler(frame)
        if frame.empty:
            raise InputError(f"{self.path} has a header but no rows.")
        if _ends_in_totals(frame):
            raise InputError(f"The last row of {self.path} holds the totals of its columns. Remove it.")
        return frame

    def _size_in_memory(self, as_bytes: bool) -> float:
        if self.is_parquet:
            from pyarrow import parquet

            kinds = parquet.read_schema(self.path).types
            row_size = sum(kind.bit_width // 8 if pa.types.is_primitive(kind) else 4 for kind in kinds)
            return parquet.read_metadata(self.path).num_rows * row_size
        row_size = len(self.columns) * (_BYTES_A_PIXEL if as_bytes else _BYTES_A_NUMBER)
        with self._open() as file:
            start, size = file.read(_BYTES_STUDIED), float(self.path.stat().st_size)
            if isinstance(file, gzip.GzipFile) and file.fileobj:  # which does not say how large it will be
                size *= len(start) / max(file.fileobj.tell(), 1)
        if self.path.suffix.lower() == ".zip":
            with zipfile.ZipFile(self.path) as archive:
                size = max(entry.file_size for entry in archive.infolist())
        # Lines may break inside a cell, so rows are counted by their delimiters.
        rows = size * start.count(self._delimiter.encode()) / max(len(self._names) - 1, 1) / max(len(start), 1)
        return max(min(rows, size * start.count(b"\n") / max(len(start), 1)) * row_size, 0 if as_bytes else size)

    def _read_parquet(self, text: Collection[str]) -> pa.Table:
        from pyarrow import compute, parquet

        table = parquet.read_table(self.path).rename_columns(self._names).select(self.columns)
        columns = {name: table[name] for name in self.columns}
        for name, column in columns.items():
            if name in text or pa.types.is_dictionary(column.type):
                spelled = column.cast(pa.string())
                columns[name] = compute.utf8_capitalize(spelled) if pa.types.is_boolean(column.type) else spelled
        return pa.table(columns)

    def _read_csv(self, text: Collection[str], likely_bytes: Collection[str]) -> pa.Table:
        types = dict.fromkeys(text, pa.string())
        if likely_bytes:
            with suppress(pa.ArrowInvalid):  # pixels nearly always fit a byte, which takes an eighth of the memory
                return self._parse(dict.fromkeys(likely_bytes, pa.uint8()) | types)
        return self._parse(types)

    def _parse(self, types: dict[str, pa.DataType]) -> pa.Table:
        with self._open() as file:
            return arrow_csv.read_csv(
                file,
                arrow_csv.ReadOptions(column_names=self._names, skip_rows=self._first_line, block_size=1 << 23),
                arrow_csv.ParseOptions(
                    delimiter=self._delimiter,
                    newlines_in_values=True,
                    invalid_row_handler=lambda row: "error" if row.text.strip(_DELIMITERS + " \x1a") else "skip",
                ),
                arrow_csv.ConvertOptions(column_types=types, include_columns=self.columns, null_values=MISSING),
            )

    def _find_header(self) -> tuple[str, int, list[str]]:
        """The delimiter, the number of lines before the first row, and the column names."""
        with self._open() as file:
            read_line = partial(io.TextIOWrapper(file, "utf-8-sig").readline, MOST_LINE_CHARACTERS)
            lines = list(islice(iter(read_line, ""), _LINES_SNIFFED))
        if MOST_LINE_CHARACTERS in map(len, lines):
            raise InputError(f"{self.path} has a line of over {MOST_LINE_CHARACTERS:,} characters, so it is no table.")
        if any("\0" in line for line in lines):
            raise InputError(f"{self.path} is not UTF-8 text. Save it as 'CSV UTF-8'.")
        readings = {delimiter: _records(lines, delimiter) for delimiter in _DELIMITERS}
        delimiter = max(readings, key=lambda delimiter: _fit(readings[delimiter]))
        records = readings[delimiter]
        if not records:
            raise InputError(f"{self.path} is empty.")
        if len(lines) == 1:
            raise InputError(f"{self.path} has a header but no rows.")
        width = _usual_width(records)
        candidates = [(line, cells) for line, cells in records if len(cells) == width]
        for line, cells in candidates:
            is_title = width > 1 and not any(cell.strip() for cell in cells[1:])  # a spreadsheet pads titles too
            if not is_title:
                return delimiter, line, cells
        raise InputError(f"{self.path} has no header row that names its columns.")

    def _without_filler(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Drop rows that hold nothing, and refuse a second header, which joining two files leaves."""
        first = frame.iloc[:, 0]
        suspects = frame[first.isna() | first.isin(["", self.columns[0]])]
        if suspects.empty:
            return frame
        if len(self.columns) > 1 and (suspects.astype(str) == self.columns).all(axis=1).any():
            raise InputError(f"{self.path} repeats its header among its rows. Remove the repeat.")
        blank = (suspects.isna() | (suspects == "")).all(axis=1)
        return frame.drop(suspects.index[blank]).reset_index(drop=True)

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        suffix = self.path.suffix.lower()
        if suffix == ".zip":
            with zipfile.ZipFile(self.path) as archive:
                names = [name for name in archive.namelist() if not name.startswith("__MACOSX/") and name[-1] != "/"]
                if len(names) != 1:
                    raise InputError(f"{self.path} should hold one file, but holds {len(names)}. Unpack it.")
                with archive.open(names[0]) as file:
                    yield file
        else:
            with gzip.open(self.path) if suffix == ".gz" else self.path.open("rb") as stream:
                yield cast("IO[bytes]", stream)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError:
            raise InputError(f"{self.path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
        except (pa.ArrowException, csv.Error, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise InputError(f"{self.path} cannot be read as a table: {str(error)[:160]}") from None


def _ends_in_totals(frame: pd.DataFrame) -> bool:
    numeric = (cells for _, cells in frame.items() if cells.dtype.kind in "iuf")
    filled = [cells for cells in islice(numeric, 10) if pd.notna(cells.iloc[-1]) and cells.iloc[-1]]
    totals = [
        cells.iloc[-1] != cells[:-1].max() and math.isclose(cells.iloc[-1], cells[:-1].sum(), rel_tol=1e-4)
        for cells in filled
    ]
    return len(frame) > 10 and sum(totals) > len(totals) / 2


def _records(lines: list[str], delimiter: str) -> list[tuple[int, list[str]]]:
    """Each record that is not blank, after the number of the line it ends on."""
    csv.field_size_limit(1 << 30)
    reader = csv.reader(lines, delimiter=delimiter)
    return [(reader.line_num, cells) for cells in reader if any(cell.strip() for cell in cells)]


def _usual_width(records: list[tuple[int, list[str]]]) -> int:
    widths = Counter(len(cells) for _, cells in records)
    return max(widths, key=lambda width: (widths[width], width))


def _fit(records: list[tuple[int, list[str]]]) -> tuple[float, int]:
    """How much like a table these records are: the share that have one width above 1, then that width."""
    if not records or (width := _usual_width(records)) == 1:
        return 0, 0
    return sum(len(cells) == width for _, cells in records) / len(records), width
