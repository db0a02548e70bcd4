"""Numbers as people write them: 1,234.50, 1.234,5, $12, 7%, (3), 3-."""

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.task.reading import MISSING

_GAPS = [*MISSING, "?", "-", "--", "."]
_POINT_DECIMAL = r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?"
_COMMA_DECIMAL = r"[-+]?(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+),\d+"


def as_numbers(cells: "pd.Series[str]", comma_separated: bool) -> tuple[Array, Array]:
    """Each cell's number or NaN, and a mask of the cells that hold something else than a number or a gap."""
    codes, spellings = pd.factorize(cells)
    plain = pd.Series(spellings, dtype="string").mask(spellings.isin(_GAPS))
    numbers = _parse(plain)
    if (np.isnan(numbers) & plain.notna()).any():
        numbers = _parse(_without_formatting(plain, str(cells.name), comma_separated))
    strays = np.isnan(numbers) & plain.notna().to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)[codes], strays[codes]


def _parse(cells: "pd.Series[str]") -> Array:
    return pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)


def _without_formatting(cells: "pd.Series[str]", name: str, comma_separated: bool) -> "pd.Series[str]":
    cells = cells.str.normalize("NFKC").str.replace("\u2212", "-").str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    cells = cells.str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)
    cells = cells.str.replace(r"^(-?)[$€£¥] ?| ?[$€£¥%]$", r"\1", regex=True)
    cells = cells.mask(cells.str.fullmatch(r"-?\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?", na=False), _without(cells, "[ ']"))
    thousands, decimals = (cells.str.fullmatch(form, na=False) for form in (_POINT_DECIMAL, _COMMA_DECIMAL))
    if (decimals & ~thousands).any():
        return _without(cells, r"\.(?=\d{3}(?:\D|$))").str.replace(",", ".")
    if decimals.any() and not (thousands & ~decimals).any() and not comma_separated:
        raise InputError(
            f"In column {name!r}, {cells[decimals].iloc[0]!r} could have a decimal comma or a thousands separator. "
            "Save the numbers with a decimal point and no separators."
        )
    return cells.mask(thousands, _without(cells, ","))


def _without(cells: "pd.Series[str]", pattern: str) -> "pd.Series[str]":
    return cells.str.replace(pattern, "", regex=True)
