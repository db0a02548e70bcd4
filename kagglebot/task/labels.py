"""A column of class labels, which are text: `01` is not `1`, and `NA` can be a class."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.task.reading import MISSING
from kagglebot.task.submission import as_number

MIN_ROWS = 20
_RARE = 0.03
"""Words in fewer rows than this, among numbers, are damage and not classes."""


def clean_labels(labels: "pd.Series[str]", example: str) -> "pd.Series[str]":
    """The labelled rows only. `example` is a label from the sample submission."""
    labels = labels[labels != ""]
    numbers = {label: as_number(label) if label.isascii() else None for label in labels.unique()}
    words = [label for label, number in numbers.items() if number is None or not math.isfinite(number)]
    gaps = [word for word in words if word in MISSING or numbers[word] is not None]
    if len(numbers) - len(words) < 2 or labels.isin(set(words) - set(gaps)).mean() >= _RARE:
        return labels
    labels = labels[~labels.isin(gaps)]
    if (strays := labels[labels.isin(words)]).size:
        raise InputError(
            f"Column {labels.name!r} holds numbers, but row {strays.index[0] + 1} of the train file has "
            f"{strays.iloc[0]!r}. Correct that cell, or empty it."
        )
    # pandas and spreadsheets write 1.0 for 1, which Kaggle would mark wrong.
    whole = {
        label: str(int(number))
        for label, number in numbers.items()
        if number is not None and number.is_integer() and not label.lstrip("-").isdecimal()
    }
    return labels.replace(whole) if example.lstrip("-").isdecimal() else labels


def in_natural_order(classes: Iterable[str]) -> list[str]:
    ordered = sorted(classes)
    return ordered if None in map(as_number, ordered) else sorted(ordered, key=float)


def encode_classes(labels: "pd.Series[str]") -> tuple[Array, tuple[str, ...]]:
    """Each row's index into the classes, and the classes in their natural order."""
    classes = in_natural_order(labels.unique())
    numbers = {label: number for label in classes if (number := as_number(label)) is not None}
    if len(set(numbers.values())) < len(numbers) and any("." in label for label in classes):
        raise InputError(f"Column {labels.name!r} spells one number in two ways, such as 1 and 1.0. Use one spelling.")
    if len(labels) < MIN_ROWS or len(classes) < 2:
        raise InputError(f"Training needs at least {MIN_ROWS} labelled rows, and two classes.")
    if len(classes) > len(labels) / 2:
        raise InputError(
            f"Column {labels.name!r} has {len(classes)} values in {len(labels)} rows: they are no classes."
        )
    return pd.Index(classes).get_indexer(pd.Index(labels)).astype(np.int64), tuple(classes)


def is_one_hot(labels: pd.DataFrame) -> bool:
    ones, zeros = labels.isin(["1", "1.0"]), labels.isin(["0", "0.0"])
    return bool((ones | zeros).all(axis=None) and (ones.sum(axis=1) == 1).all())
