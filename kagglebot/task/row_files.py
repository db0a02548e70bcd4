"""Files that users make beside a competition, with a line for each of its rows: folds, and predictions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.task.numbers import as_numbers
from kagglebot.task.reading import TableFile


@dataclass(frozen=True, eq=False)
class FileRows:
    """The rows of the train or the test file."""

    role: str
    count: int
    id_name: str
    ids: "pd.Series[str] | None"
    used: Array
    """Those that the task has, which in train are those with a target."""

    def read(self, path: Path, only: tuple[str, ...] = ()) -> pd.DataFrame:
        """Numbers for the used rows, matched by id if both files have one. `only` are names to prefer to the rest."""
        frame = _read_array(path) if path.suffix.lower() == ".npy" else self._read_table(path, only)
        if len(frame) != self.count:
            raise InputError(f"{path} has {len(frame):,} rows, but the {self.role} file has {self.count:,}.")
        return frame.iloc[self.used]

    def write(self, path: Path, values: pd.DataFrame) -> None:
        """`values` is indexed by place among the used rows. The other rows are left empty."""
        whole = values.set_axis(self.used[values.index]).reindex(range(self.count))
        if path.suffix == ".npy":
            np.save(path, whole.to_numpy().squeeze(axis=1) if whole.shape[1] == 1 else whole.to_numpy())
        else:
            ids = range(self.count) if self.ids is None else self.ids.to_numpy()
            whole.set_axis(ids).to_csv(path, index_label=self.id_name, lineterminator="\n")

    def _read_table(self, path: Path, only: tuple[str, ...]) -> pd.DataFrame:
        file = TableFile(path)
        file.spell_as([self.id_name, *only])
        id_name = next((name for name in (self.id_name, "id") if name in file.columns), None)
        cells = file.read(text=file.columns)
        if id_name and self.ids is not None and len(cells) == self.count and list(cells[id_name]) != list(self.ids):
            # An array that holds ids beside predictions saves 12 as 12.0.
            given = pd.Index(cells[id_name].where(cells[id_name].isin(self.ids), cells[id_name].str.removesuffix(".0")))
            if not given.is_unique or (order := given.get_indexer(pd.Index(self.ids))).min() < 0:
                raise InputError(f"Column {id_name!r} of {path} does not hold the {self.role} file's ids.")
            cells = cells.iloc[order]
        numbers = {}
        for name in [name for name in only if name in file.columns] or [
            name for name in file.columns if name != id_name
        ]:
            numbers[name], strays = as_numbers(cells[name].reset_index(drop=True), file.is_comma_separated)
            if strays.any():
                raise InputError(f"Column {name!r} of {path} needs numbers, but has {cells[name][strays].iloc[0]!r}.")
        return pd.DataFrame(numbers)


def _read_array(path: Path) -> pd.DataFrame:
    try:
        array = np.load(path, allow_pickle=False)
        return pd.DataFrame(array.astype(float))
    except (ValueError, EOFError, AttributeError, TypeError):
        raise InputError(f"{path} is not a whole array of numbers, with one or two dimensions.") from None
