"""Images that are read a few at a time, so that memory need not grow with their number."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from kagglebot.arrays import Array

_BYTES_AT_ONCE = 1 << 24


@dataclass(frozen=True, eq=False)
class Stock:
    """Bytes, as rows × channels × height × width, in memory or in a .npy file."""

    place: Array | Path
    sharp: "Stock | None" = None
    """The same images with more detail than our own networks can afford."""

    def opened(self) -> Array:
        """A file is mapped afresh for each read, because the pages of a lasting map stay in the process."""
        return np.load(self.place, mmap_mode="r") if isinstance(self.place, Path) else self.place

    @property
    def is_whole(self) -> bool:
        """Raises for a file that is cut or gone."""
        return len(self.opened()) > 0 and (self.sharp is None or self.sharp.is_whole)

    @cached_property
    def portable(self) -> "Stock":
        """For a machine that has no such file."""
        return Stock(np.asarray(self.opened()), self.sharp and self.sharp.portable)

    def whole(self) -> "Pictures":
        return Pictures(self, np.arange(len(self.opened())))


@dataclass(frozen=True, eq=False)
class Pictures:
    """Some rows of a stock. Only indexing reads them."""

    stock: Stock
    rows: Array

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Array | slice) -> Array:
        return np.ascontiguousarray(self.stock.opened()[self.rows[which]])

    @cached_property
    def shape(self) -> tuple[int, int, int, int]:
        _, channels, height, width = self.stock.opened().shape
        return len(self), channels, height, width

    @property
    def sharp(self) -> "Pictures":
        return Pictures(self.stock.sharp or self.stock, self.rows)

    def at(self, which: Array | slice) -> "Pictures":
        return Pictures(self.stock, self.rows[which])

    def chunks(self, count: int | None = None) -> Iterator[Array]:
        count = count or max(1, _BYTES_AT_ONCE // math.prod(self.shape[1:]))
        return (self[first : first + count] for first in range(0, len(self), count))
