"""Rows of pixel columns into images. Size, colour and channel order are read from the values."""

import math
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.errors import InputError

MIN_SIDE = 6
_ROWS_STUDIED = 500
_OTHER_COLUMNS = 3
"""An image may come with a few columns of notes, such as its source."""


@dataclass(frozen=True)
class Geometry:
    channels: int
    height: int
    width: int
    interleaved: bool = False
    """r, g, b, r, g, b… and not one plane after another."""

    def arrange(self, rows: Array) -> Array:
        if self.interleaved:
            return rows.reshape(len(rows), self.height, self.width, self.channels).transpose(0, 3, 1, 2)
        return rows.reshape(len(rows), self.channels, self.height, self.width)


def named_as_pixels(names: list[str]) -> bool:
    return bool(names) and all(re.match(r"pix|px", name, re.IGNORECASE) for name in names)


def pixel_columns(names: list[str], insist: bool = False) -> list[str]:
    """The numbered columns, if they are named alike. In the file's order, unless one series was sorted as text."""
    numbered = [name for name in names if re.search(r"\d", name)]
    patterns = {re.sub(r"\d+|(?<![a-z])(r|g|b|red|green|blue)(?![a-z])", "#", name.lower()) for name in numbered}
    alone = len(patterns) == 1 and len(numbered) >= len(names) - _OTHER_COLUMNS
    if len(numbered) < MIN_SIDE**2 or not (insist or alone or named_as_pixels(numbered)):
        return []
    series = [re.fullmatch(r"(\D*)(\d+)", name) for name in numbered]
    if all(series) and len({match[1] for match in series if match}) == 1:
        return sorted(numbered, key=lambda name: int(re.sub(r"\D", "", name)))
    return numbered


def find_geometry(pixels: pd.DataFrame, insist: bool = False) -> Geometry | None:
    """None if the columns are not an image."""
    count = pixels.shape[1]
    if count < MIN_SIDE**2:
        return None
    studied = pixels.iloc[:: max(1, len(pixels) // _ROWS_STUDIED)]
    rows = np.nan_to_num(studied.apply(pd.to_numeric, errors="coerce").to_numpy(np.float32), posinf=0, neginf=0)
    insist = insist or named_as_pixels(list(pixels.columns))
    if not (insist or _is_smooth(rows)):
        return None
    channels, interleaved = _find_colour(rows)
    area = count // channels
    planes = Geometry(channels, 1, area, interleaved).arrange(rows).reshape(-1, area)
    widths = [width for width in range(MIN_SIDE, area // MIN_SIDE + 1) if area % width == 0]
    if widths:
        # Pixels one row apart are more alike than those half a row apart: only the true width shows that.
        width = min(widths, key=lambda width: _roughness(planes, width))
        if _roughness(planes, width) < 0.85 * _roughness(planes, width // 2):
            return Geometry(channels, area // width, width, interleaved)
    if insist:
        for channels in (1, 3):
            if (side := math.isqrt(count // channels)) ** 2 * channels == count:
                return Geometry(channels, side, side, interleaved and channels == 3)
    return None


def to_images(train: pd.DataFrame, test: pd.DataFrame, geometry: Geometry) -> tuple[Array, Array]:
    """Both sets as bytes, on the scale of the training values."""
    train_values, test_values = _numbers(train, "train"), _numbers(test, "test")
    peaks = train_values.max(axis=1)
    low, high = min(0.0, float(train_values.min())), float(peaks.max())
    if high > 255 and high > 3 * np.quantile(peaks, 0.9):
        raise InputError(
            f"Row {peaks.argmax() + 1} of the train file has the pixel value {high:g}. Is it a row of totals?"
        )
    if not (high - low) / 8 <= float(test_values.max()) - low <= (high - low) * 8:
        raise InputError(f"Pixels reach {high:g} in train but {test_values.max():g} in test. Put both on one scale.")

    def as_bytes(values: Array) -> Array:
        if not (values.dtype == np.uint8 and 128 <= high <= 255):
            top = 255 if low == 0 and 128 <= high <= 255 else high
            values = np.rint((values.astype(np.float32) - low) * (255 / ((top - low) or 1))).clip(0, 255)
        return np.ascontiguousarray(geometry.arrange(values.astype(np.uint8, copy=False)))

    return as_bytes(train_values), as_bytes(test_values)


def _numbers(pixels: pd.DataFrame, role: str) -> Array:
    if all(dtype == np.uint8 for dtype in pixels.dtypes):
        return pixels.to_numpy()
    columns = []
    for name, cells in pixels.items():
        values = (cells if cells.dtype.kind in "iuf" else pd.to_numeric(cells, errors="coerce")).to_numpy()
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            row = int(np.isfinite(values).argmin())
            found = "is empty" if pd.isna(cells.iloc[row]) else f"holds {str(cells.iloc[row])!r}"
            raise InputError(
                f"In row {row + 1} of the {role} file, {name!r} {found}. Every pixel must be a plain number."
            )
        small = values.astype(np.uint8) if values.min() >= 0 and values.max() <= 255 else None
        columns.append(small if small is not None and (small == values).all() else values.astype(np.float32))
    return np.stack(columns).T


def _is_smooth(rows: Array) -> bool:
    """Whether the columns share one scale and near ones vary together, which a table's f0, f1, f2… do not."""
    spreads = rows.std(axis=0)
    if not 0 < spreads.max() < 4 * np.quantile(spreads, 0.9):
        return False
    centred = rows - rows.mean(axis=0)
    return bool(max((centred[:, lag:] * centred[:, :-lag]).mean() for lag in (1, 3, 4)) > 0.1 * centred.var())


def _find_colour(rows: Array) -> tuple[int, bool]:
    """The number of channels, and whether they are interleaved."""
    count = rows.shape[1]
    for channels in (3, 4):
        if count % channels or count // channels < MIN_SIDE**2:
            continue
        # Among interleaved channels, the same step (say, from blue to the next red) is the largest in every pixel.
        steps = np.abs(np.diff(rows, axis=1)).mean(axis=0)[: count - channels].reshape(-1, channels)
        others, largest = np.split(steps[:, steps.mean(axis=0).argsort()], [-1], axis=1)
        if np.mean((largest > 1.4 * others.mean(axis=1, keepdims=True))[steps.any(axis=1)].tolist() or 0) > 0.7:
            return channels, True
        if _roughness(rows, channels) < 0.95 * _roughness(rows, channels - 1):
            return channels, True
        planes = (rows - rows.mean(axis=0)).reshape(len(rows), channels, -1)
        planes = planes - planes.mean(axis=2, keepdims=True)
        first, second = planes[:, 0].ravel(), planes[:, 1].ravel()
        if first @ second > 0.7 * np.linalg.norm(first) * np.linalg.norm(second):
            return channels, False
    if math.isqrt(count // 3) ** 2 * 3 == count:
        return 3, _roughness(rows, 3) < _roughness(rows, 2)
    return 1, False


def _roughness(rows: Array, lag: int) -> float:
    return float(np.abs(rows[:, lag:] - rows[:, :-lag]).mean())
