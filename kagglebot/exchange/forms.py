"""Predictions as competitors share them, and as models here give them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.exchange.spreadsheets import as_text
from kagglebot.task.findings import listed
from kagglebot.task.goal import class_of_column
from kagglebot.task.labels import in_natural_order
from kagglebot.task.reading import TableFile
from kagglebot.task.row_files import FileRows
from kagglebot.task.target import Target
from kagglebot.task.task import Task


def shared_form(outputs: Array, task: Task) -> pd.DataFrame:
    """Numbers on the target's own scale; of two classes, the positive one's probability; of more, each one's."""
    columns = {}
    for target, own in zip(task.targets, (outputs[:, part] for part in task.output_slices), strict=True):
        if not target.classifies:
            columns[target.columns[0]] = _on_own_scale(target, own[:, 0])
        elif target.outputs == 2:
            columns[target.columns[-1]] = own[:, 1]
        else:
            prefix = f"{target.columns[0]}_" * (len(task.targets) > 1)
            columns |= {prefix + label: own[:, place] for place, label in _in_order(target)}
    return pd.DataFrame(columns)


def read_outputs(path: Path, rows: FileRows, task: Task) -> Array:
    """The inverse. Named columns may come in any order, and a row that was not predicted stays NaN."""
    names = list(shared_form(np.zeros((0, task.output_slices[-1].stop)), task).columns)
    given = _read_named(path, rows, names)
    first, named = task.targets[0], [str(name) for name in given.columns if isinstance(name, str)]
    if len(task.targets) == 1 and first.classifies and given.shape[1] == first.outputs:
        labels = (named and class_of_column(first.classes, named)) or [label for _, label in _in_order(first)]
        return _chances(given.set_axis(labels, axis=1)[list(first.classes)].to_numpy(float), path)
    if given.shape[1] != len(names):
        raise InputError(
            f"{path} has {given.shape[1]} columns of predictions, but needs {len(names)}: {listed(names)}."
        )
    if len(names) > 1 and named and (matched := class_of_column(names, named)):
        given = given.set_axis(matched, axis=1)[names]
    values, parts = given.to_numpy(float), []
    for target in task.targets:
        own, values = np.hsplit(values, [target.outputs if target.outputs > 2 else 1])
        if target.classifies:
            places = np.argsort([place for place, _ in _in_order(target)])
            parts.append(_chances(np.hstack([1 - own, own]) if target.outputs == 2 else own[:, places], path))
        else:
            parts.append(_as_learned(target, own))
    return np.hstack(parts)


def _read_named(path: Path, rows: FileRows, names: list[str]) -> pd.DataFrame:
    """Our own export marks as text the names that look like formulas."""
    header = [] if path.suffix.lower() == ".npy" else TableFile(path).columns
    id_name, *spelled = (as_text(name) if as_text(name) in header else name for name in (rows.id_name, *names))
    given = replace(rows, id_name=id_name).read(path, only=tuple(spelled))
    return given.rename(columns=dict(zip(spelled, names, strict=True)))


def _in_order(target: Target) -> list[tuple[int, str]]:
    """Each class with its place among the outputs, sorted as scikit-learn's columns are."""
    return [(target.classes.index(label), label) for label in in_natural_order(target.classes)]


def _chances(values: Array, path: Path) -> Array:
    totals = values.sum(axis=1, keepdims=True)
    if (values < -1e-4).any() or (np.abs(totals - 1) > 0.02).any():
        raise InputError(f"{path} should hold probabilities: from 0 to 1, and adding up to 1 over the classes.")
    return values.clip(0) / totals


def _on_own_scale(target: Target, learned: Array) -> Array:
    if target.classes:
        return np.interp(learned, np.arange(len(target.classes)), np.array(target.classes, float))
    return target.decide(learned[:, None])


def _as_learned(target: Target, numbers: Array) -> Array:
    if target.classes:
        return np.interp(numbers, np.array(target.classes, float), np.arange(len(target.classes)))
    if target.log_offset is None:
        return numbers
    return np.log(np.maximum(numbers + target.log_offset, target.log_offset or target.truth.min() / 10))
