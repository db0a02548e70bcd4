"""From rows that name image files to Images."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.task.columns import as_text
from kagglebot.task.findings import Finding, Hints, listed
from kagglebot.task.images.decoding import Decoder
from kagglebot.task.images.library import IMAGE_SUFFIXES, ROLES, Library
from kagglebot.task.task import Images

_MOST_OTHER_COLUMNS = 20
"""With more, images that are only named like the ids are an extra beside the table."""
_CELLS_STUDIED = 100


@dataclass(frozen=True)
class Naming:
    """The column of one table that names images."""

    cells: "pd.Series[str]"
    library: Library
    has_extensions: bool
    coverage: float
    """The share of a sample of the cells that have an image."""


@dataclass(frozen=True)
class NamedImages:
    train: Naming
    test: Naming
    others: list[str]
    """Columns that both tables have beside those."""

    @classmethod
    def find(
        cls, library: Library, tables: tuple[pd.DataFrame, pd.DataFrame], id_name: str, targets: Collection[str]
    ) -> "NamedImages | None":
        train, test = (_naming(library, *own, id_name, targets) for own in zip(ROLES, tables, strict=True))
        if not (train and test):
            return None
        used = {id_name, train.cells.name, test.cells.name, *targets}
        return cls(train, test, [name for name in tables[0] if name in tables[1] and name not in used])  # type: ignore[misc]

    @property
    def are_the_rows(self) -> bool:
        complete = min(self.train.coverage, self.test.coverage) > 0.9
        return self.train.has_extensions or len(self.others) <= _MOST_OTHER_COLUMNS * complete

    def read(self, decoder: Decoder, hints: Hints, findings: list[Finding]) -> tuple[Images, Array]:
        """Every row's image, and which training rows have one."""
        cells = [*self.train.cells, *self.test.cells]
        found = [one.library.find(cell) for one in (self.train, self.test) for cell in one.cells]
        count = len(self.train.cells)
        if len(set(filter(None, found[count:])).intersection(found[:count])) > min(count, len(self.test.cells)) / 2:
            raise InputError("Train and test name the same images. Are the training or test images missing?")
        files = list(dict.fromkeys(filter(None, found)))
        decoded, places = decoder.decode(files, hints.image_side), {file: row for row, file in enumerate(files)}
        rows = np.array([places[file] if file else 0 for file in found])
        faults = {
            row: f"{file.name} ({decoded.faults[rows[row]]})" if file else f"{cells[row]} (there is no such image)"
            for row, file in enumerate(found)
            if not file or rows[row] in decoded.faults
        }
        sides = {"training": range(count), "test": range(count, len(cells))}
        outcomes = ("they are skipped", "their rows get the training rows' average")
        for (role, side), outcome in zip(sides.items(), outcomes, strict=True):
            if named := [fault for row, fault in faults.items() if row in side]:
                conclusion = f"{len(named)} {role} images: {listed(named)}"
                if len(named) > max(5, len(side) / 5):
                    raise InputError(f"Too many images cannot be read: {conclusion}. Fetch the files again.")
                more = f"; {decoded.faults_file} lists the damaged ones" * (len(named) > 12)
                findings.append(Finding("unreadable", conclusion, outcome + more, notable=True))
        if self.others:
            reason = 'the rows are images; rows = "table" uses these instead'
            findings.append(Finding("not features", listed(self.others), reason, notable=True))
        every = decoded.stock.whole().at(rows)
        blank = tuple(row - count for row in faults if row >= count)
        images = Images(every.at(slice(count)), every.at(slice(count, None)), from_files=True, unreadable=blank)
        return images, ~np.isin(np.arange(count), list(faults))


def _naming(library: Library, role: str, table: pd.DataFrame, id_name: str, targets: Collection[str]) -> Naming | None:
    studied = table.iloc[:: 1 + len(table) // _CELLS_STUDIED]
    columns = {str(name): as_text(cells) for name, cells in studied.items() if name not in targets}
    extended = {name: cells.str.lower().str.endswith(IMAGE_SUFFIXES).mean() > 0.5 for name, cells in columns.items()}
    # A count or a measure can match numbered files by chance.
    names = [
        name
        for name, cells in columns.items()
        if extended[name] or name == id_name or (cells.is_unique and (name == table.columns[0] or "im" in name.lower()))
    ]
    for pool in (library.for_role(role), library):
        for name in sorted(names, key=lambda name: (not extended[name], name != id_name)):
            if (coverage := sum(bool(pool.matches(cell)) for cell in columns[name]) / len(studied)) > 0.5:
                return Naming(as_text(table[name]), pool, bool(extended[name]), coverage)
    return None
