"""Which columns are the id and the targets, and which test row each row of the sample submission asks for."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.task.findings import GIVEN, Hints
from kagglebot.task.goal import class_of_column
from kagglebot.task.reading import TableFile
from kagglebot.task.submission import Sample

_SHAPES = r"encoded_?pixels|rle(_?mask)?|prediction_?string|segmentation|bbox(es)?"


def named(file: TableFile, name: str) -> str | None:
    """The column with that name, in any case."""
    return name if name in file.columns else next((one for one in file.columns if one.lower() == name.lower()), None)


def find_id(test: TableFile, sample: Sample) -> str | None:
    return named(test, sample.header[0]) or named(test, "id")


def find_targets(train: TableFile, test: TableFile, sample: Sample, hints: Hints) -> tuple[list[str], str]:
    """Train's target columns, in the order of the sample's, and the reason."""
    asked = sample.header[1:]
    if shapes := [name for name in asked if re.fullmatch(_SHAPES, name, re.IGNORECASE)]:
        raise InputError(f"Column {shapes[0]!r} asks for segmentation or detection, which kagglebot does not handle.")
    if hints.target:
        return _given_targets(train, asked, hints), GIVEN
    if len(found := [column for name in asked if (column := named(train, name))]) == len(asked):
        return found, "the sample submission asks for it"
    train_only = [name for name in train.columns if name not in test.columns and name != named(train, sample.header[0])]
    if len(train_only) > 1 and len(asked) > 1:
        cells = train.read(text=train_only)
        train_only = [name for name in train_only if class_of_column([*{*cells[name]} - {""}], asked)] or train_only
    if len(train_only) == 1:
        return train_only, "only train has it"
    candidates = f" It could be any of {', '.join(map(repr, train_only[:10]))}." if train_only else ""
    missing = next(name for name in asked if not named(train, name))
    raise InputError(
        f"{train.path} has no column named {missing!r}, which the sample submission asks for.{candidates} "
        "Name the target with --target, or as `target` in kagglebot.toml."
    )


def _given_targets(train: TableFile, asked: tuple[str, ...], hints: Hints) -> list[str]:
    targets = []
    for name in dict.fromkeys(hints.target):
        if (column := named(train, name)) is None:
            raise InputError(f"{train.path} has no column named {name!r} to be the target.")
        targets.append(column)
    if len(targets) not in (1, len(asked)):
        raise InputError(f"{len(targets)} targets were named, but the sample submission has {len(asked)} to predict.")
    matching = [named(train, name) or "" for name in asked]
    return matching if set(matching) == set(targets) else targets


def sample_for(test: pd.DataFrame, id_column: str | None, sample: Sample) -> Sample:
    """With the test file's own ids, if the sample has others."""
    if id_column and (id_column.lower() == sample.header[0].lower() or len(test) != len(sample.ids)):
        return sample if set(test[id_column]) == set(sample.ids) else replace(sample, ids=tuple(test[id_column]))
    if len(test) != len(sample.ids) and all(one.isdecimal() for one in sample.ids):
        first = min(map(int, sample.ids))
        return replace(sample, ids=tuple(map(str, range(first, first + len(test)))))
    return sample


def order_of_test_rows(test: pd.DataFrame, id_column: str | None, sample: Sample) -> Array:
    if len(test) != len(sample.ids):
        raise InputError(f"The test file has {len(test)} rows, but the sample submission has {len(sample.ids)}.")
    if id_column:
        ids = pd.Index(test[id_column])
        if ids.is_unique and (order := ids.get_indexer(pd.Index(sample.ids))).min() >= 0:
            return order
        if id_column.lower() == sample.header[0].lower():
            raise InputError(f"Column {id_column!r} of the test file does not hold the sample submission's ids.")
    if all(one.isdecimal() for one in sample.ids):  # with no id in the test file, the ids count its rows
        numbers = [int(one) for one in sample.ids]
        if max(numbers) - (first := min(numbers)) == len(numbers) - 1 and len(set(numbers)) == len(numbers):
            return np.array([number - first for number in numbers])
    return np.arange(len(test))
