"""Bringing a number to the shape that linear models, kernels and networks learn from best. It never sees the target."""

import numpy as np

from kagglebot.arrays import Array

_ROWS_STUDIED = 5000
_SOFT_LIMIT = 4


def scaled(column: Array, rows: Array) -> Array:
    """Those rows with a long tail drawn in, standardised, softly clipped, and with 0 for a gap."""
    studied = column[:: 1 + len(column) // _ROWS_STUDIED].astype(float)
    studied, values = studied[~np.isnan(studied)], column[rows].astype(float)
    if len(distinct := np.unique(studied)) < 2:
        return np.nan_to_num(np.sign(values - distinct.sum())).astype(np.float32)
    if len(distinct) == 2:  # a rare flag, standardised, would drown the other columns
        return np.nan_to_num((values - studied.mean()) / (np.ptp(distinct) / 2)).clip(-2, 2).astype(np.float32)
    low, unit = distinct[0], np.median(studied[studied > distinct[0]] - distinct[0]) / 2
    drawn_in = np.arcsinh((studied - low) / unit)
    if abs(_skew(drawn_in)) + 0.3 < _skew(studied):
        studied, values = drawn_in, np.arcsinh((values - low) / unit)
    standard = np.nan_to_num((values - studied.mean()) / studied.std())
    return (standard / np.sqrt(1 + np.square(standard / _SOFT_LIMIT))).astype(np.float32)


def _skew(values: Array) -> float:
    standard = (values - values.mean()) / values.std()
    return float((standard * standard * standard).mean())
