"""Images as a matrix, for models that take each pixel as a column."""

import math
from itertools import chain

import numpy as np

from kagglebot.arrays import Array
from kagglebot.machine import need_memory
from kagglebot.pictures import Pictures


def as_columns(*parts: Pictures, binary: bool = False) -> Array:
    """The parts' rows, one after another."""
    shape = sum(map(len, parts)), math.prod(parts[0].shape[1:])
    need_memory(4 * math.prod(shape), "Its matrix")
    matrix, filled = np.empty(shape, np.float32), 0
    for chunk in chain.from_iterable(part.chunks() for part in parts):
        matrix[filled : filled + len(chunk)] = (chunk > 0 if binary else chunk).reshape(len(chunk), -1)
        filled += len(chunk)
    return matrix
