"""The array type that crosses package borders, and sampling from one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def some_of(rows: Array, most: float) -> Array:
    """The same random sample at every call, in order."""
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, int(most), replace=False))
