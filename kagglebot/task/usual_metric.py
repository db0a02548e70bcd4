"""The metric of a local folder that names none: the usual one for its form."""

import math
import re
from collections.abc import Iterable

import pandas as pd

from kagglebot.errors import InputError
from kagglebot.task.labels import clean_labels, is_one_hot
from kagglebot.task.numbers import as_numbers
from kagglebot.task.submission import Sample

_FEW_CLASSES = 20


def usual_metric(cells: pd.DataFrame, sample: Sample) -> str:
    if len(sample.example) > cells.shape[1]:
        return "logloss"
    labels = [clean_labels(cells[name], "0") for name in cells.columns]
    distinct = pd.concat(labels).value_counts()
    numbers, examples = _numbers(distinct.index), _numbers(sample.example)
    fractional = any(example is not None and example % 1 for example in examples)
    if len(labels) > 1 and len(distinct) == 2:
        return "logloss" if is_one_hot(pd.concat(labels, axis=1, join="inner")) else "auc"
    if len(words := sample.example[0].split()) > 1 and set(words) <= set(distinct.index):
        return "map@k"
    if len(distinct) == 2:
        is_label = sample.example[0] in distinct.index or None in examples
        return "accuracy" if is_label or (None not in numbers and not fractional) else "auc"
    whole = [number for number in numbers if number is not None and number.is_integer()]
    if None in numbers and not (None not in examples and all(re.search(r"\d", str(one)) for one in distinct.index)):
        return "accuracy"
    if fractional or len(whole) < len(numbers):
        return "rmse"
    if len(distinct) <= _FEW_CLASSES or (len(distinct) <= 100 and distinct.min() * 3 > distinct.median() > 10):
        return "accuracy"
    if max(whole) - min(whole) < 1.1 * len(whole) and distinct.min() > 1:
        raise InputError(
            f"Column {cells.columns[0]!r} holds {len(whole)} whole numbers, which could be classes or amounts. "
            "Say which with --metric, such as accuracy or rmse."
        )
    return "rmse"


def _numbers(cells: Iterable[str]) -> list[float | None]:
    numbers, _ = as_numbers(pd.Series(list(cells), dtype="string"), comma_separated=True)
    return [None if math.isnan(number) else number for number in numbers.tolist()]
