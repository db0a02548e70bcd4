"""A number's roundings and last digits. Synthetic tables keep traces of their source in them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from kagglebot.arrays import Array

_MOST_DECIMALS = 4
_RANGES = 24
_LEAST_LEVELS = 60
"""With fewer different values, the exact value says it all."""


def digit_codes(numbers: Array) -> Iterator[tuple[Array, Array]]:
    """Codes, each with the coarse ranges of the number that they must add to."""
    studied = numbers[:: 1 + len(numbers) // 5000].astype(float)
    if len(np.unique(studied := studied[np.isfinite(studied)])) < _LEAST_LEVELS:
        return
    exact = (places for places in range(_MOST_DECIMALS) if np.allclose(studied, studied.round(places), 2e-7, 0))
    whole = np.rint(numbers.astype(float) * 10 ** next(exact, _MOST_DECIMALS))
    ranges = np.searchsorted(np.unique(np.quantile(studied, np.linspace(0, 1, _RANGES + 1))), numbers)
    for unit in (10, 100, 1000, 10_000):
        for derived in (np.floor(whole / unit), *([whole % unit] if unit <= 1000 else [])):
            codes, levels = pd.factorize(derived, use_na_sentinel=False)
            if 2 <= len(levels) < len(numbers) / 5:
                yield codes, ranges
