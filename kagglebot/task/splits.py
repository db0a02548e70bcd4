"""Folds that imitate the way the test rows were set apart. They depend on the data alone."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.task.columns import Column, Kind
from kagglebot.task.findings import GIVEN, Finding
from kagglebot.task.target import Target

REFIT = -1
"""The fold of a job that learns from every row, and so has no score of its own."""
BLOCKS = 8
_FOLDS = 5
_ENOUGH_LATEST_ROWS = 5000
_MOST_GIVEN_FOLDS = 50
_MANY_IMAGES = 5000
_ID_PARTS = r"^(.+)[-_/:]([^-_/:]+)$"


@dataclass(frozen=True, eq=False)
class Split:
    folds: Array
    """Each training row's fold. By time, fold 0 is the latest, and the earliest rows, never predicted, have `count`."""
    count: int
    blocks: Array
    """A finer split that keeps the same rows together, for whatever is cross-fitted inside a fold."""
    finding: Finding
    by_time: bool = False
    groups: Array | None = None
    """If folds keep groups together, each row's, numbered in a shuffled order."""
    along: str | None = None
    """The column that holds those times or groups."""
    homes: Array | None = None
    """If there are extra rows, whose fold is `count`: the fold that each row would be in, and must not teach."""

    @cached_property
    def audit(self) -> Array:
        """Marks the fixed half of the rows whose scores the search never sees. A group is on one side."""
        order = np.random.RandomState(7).permutation(len(self.folds)) if self.groups is None else self.groups
        return order % 2 == 1

    def learned(self, fold: int) -> Array:
        homes = self.folds if self.homes is None else self.homes
        return homes > fold if self.by_time else homes != fold


def split_images(truth: Array) -> Split:
    """Small folds leave more rows to learn from."""
    count = 10 if len(truth) >= _MANY_IMAGES else _FOLDS
    shuffled = np.random.RandomState(42).permutation(len(truth))  # this generator's stream is frozen
    by_class = shuffled[np.argsort(truth[shuffled], kind="stable")]
    folds = np.empty(len(truth), np.int64)
    folds[by_class] = np.arange(len(folds)) % count
    return Split(folds, count, folds % BLOCKS, Finding("folds", f"{count}, stratified", "the usual for images"))


def split_table(
    columns: Sequence[Column], ids: Column | None, targets: Sequence[Target], group: Column | None
) -> Split:
    rows = len(targets[0].truth)
    if group:
        return split_by_group(group, rows)
    dates = [column for column in columns if column.kind is Kind.DATE]
    for column in [*dates, *(column for column in columns if column.kind is Kind.NUMBER)]:
        if split := _by_time(column, rows):
            return split
    for column in dates:
        if split := _by_days(column, rows):
            return split
    if ids and (parts := id_parts(ids)) is not None and _kept_apart(prefixes := pd.factorize(parts[0])[0], rows):
        return _by_group(prefixes[:rows], f"by the start of {ids.name!r}", "train and test never share one")
    return _at_random(targets)


def split_by_unshared(columns: Sequence[Column], rows: int) -> Split | None:
    """By the first column whose values recur in train and never in test, as a patient's id does."""
    for column in columns:
        if _kept_apart(groups := pd.factorize(column.cells, use_na_sentinel=False)[0], rows):
            return _by_group(groups[:rows], f"by {column.name!r}", "train and test never share one")
    return None


def split_by_group(group: Column, rows: int) -> Split:
    groups = pd.factorize(group.cells[:rows], use_na_sentinel=False)[0]
    if groups.max() + 1 < _FOLDS:
        raise InputError(f"The group column {group.name!r} needs at least {_FOLDS} different values in train.")
    return replace(_by_group(groups, f"by {group.name!r}", GIVEN), along=group.name)


def split_as_given(numbers: Array, file: str) -> Split:
    """A negative number marks a row that is always learned, and never predicted."""
    if not (np.isfinite(numbers).all() and (numbers % 1 == 0).all()):
        raise InputError(f"{file} needs a whole number, the fold, for each training row.")
    named, sizes = np.unique(numbers[numbers >= 0], return_counts=True)
    if not 2 - (numbers < 0).any() <= len(named) <= _MOST_GIVEN_FOLDS or sizes.min() < 4:
        raise InputError(f"{file} needs 2 to {_MOST_GIVEN_FOLDS} folds, each of at least 4 rows.")
    folds = np.where(numbers < 0, len(named), np.searchsorted(named, numbers))
    # The file may keep groups together, so its folds are the blocks too, if there are enough.
    blocks = (folds if len(named) > 3 else np.random.RandomState(42).permutation(len(folds))) % BLOCKS
    return Split(folds, len(named), blocks, Finding("folds", f"{len(named)}, from {file}", GIVEN, notable=True))


def with_extra_rows(split: Split, count: int, along: Column | None) -> Split:
    """`along` has train's rows, then the extra ones."""
    rows, homes = len(split.folds), np.full(count, split.count)
    blocks = np.random.RandomState(42).permutation(count) % BLOCKS
    if along is not None and (split.by_time or along.kind is Kind.DATE):
        times = _as_floats(along.cells)
        order = np.argsort(np.nan_to_num(times[:rows], nan=-np.inf), kind="stable")
        twins = order[
            np.searchsorted(np.nan_to_num(times[order], nan=-np.inf), times[rows : rows + count]).clip(max=rows - 1)
        ]
        homes, blocks = split.folds[twins], split.blocks[twins]
    elif along is not None:
        groups = pd.factorize(along.cells[: rows + count], use_na_sentinel=False)[0]
        fold_of = np.full(groups.max() + 1, split.count)
        fold_of[groups[:rows]] = split.folds
        homes = fold_of[groups[rows:]]
    return replace(
        split,
        folds=np.concatenate([split.folds, np.full(count, split.count)]),
        homes=np.concatenate([split.folds, homes]),
        blocks=np.concatenate([split.blocks, blocks]),
        groups=None if split.groups is None else np.pad(split.groups, (0, count)),
    )


def id_parts(ids: Column) -> pd.DataFrame | None:
    """The group and the place in it, of ids such as 0013_01."""
    if ids.kind is not Kind.CATEGORY or not ids.cells[:50].str.match(_ID_PARTS).all():
        return None
    parts = ids.cells.str.extract(_ID_PARTS).fillna("")
    return parts if _FOLDS < parts[0].nunique() < 0.95 * len(parts) else None


def _by_time(column: Column, rows: int) -> Split | None:
    times = _as_floats(column.cells)
    train, test = times[:rows], times[rows:]
    if np.isnan(times).mean() > 0.01 or np.isnan(test).all():
        return None
    train = np.nan_to_num(train, nan=np.nanmin(train))
    first, last = train.min(), train.max()
    if np.mean(test >= last) < 0.95 or np.mean(test > last) < 0.5 or len(np.unique(train)) < 2:
        return None
    # Each fold looks as far ahead as the test set does, so long as most of the rows come before it.
    horizon = min(np.nanmax(test) - last, (last - first) / 2.9)
    starts = [
        min(
            last - horizon,
            np.quantile(train, max(0.95, 1 - _ENOUGH_LATEST_ROWS / rows), method="lower"),
            train[train < last].max(),
        )
    ]
    starts[0] = max(starts[0], min(np.quantile(train, 0.5, method="lower"), train[train < last].max()))
    while len(starts) < 3 and 0.5 <= np.mean(train <= starts[-1] - horizon) < np.mean(train <= starts[-1]):
        starts.append(starts[-1] - horizon)
    folds = (train[:, None] <= np.array(starts)).sum(axis=1)
    if (folds == 0).sum() < 4:
        return None
    blocks = np.searchsorted(np.sort(train), train) * BLOCKS // rows
    finding = Finding("folds", f"{len(starts)}, by time in {column.name!r}", "the test rows come later", notable=True)
    return Split(folds, len(starts), blocks, finding, by_time=True, along=column.name)


def _by_days(column: Column, rows: int) -> Split | None:
    days = np.nan_to_num(_as_floats(column.cells.dt.normalize()) / 86_400_000).astype(np.int64)
    if not _kept_apart(days, rows):
        return None
    # A held-out day between two known ones is easier than one in the middle of a missing week.
    train_days, test_days = np.unique(days[:rows]), np.unique(days[rows:])
    run = int(np.median(np.unique(np.searchsorted(train_days, test_days), return_counts=True)[1]))
    run = max(1, min(run, len(train_days) // (4 * _FOLDS)))
    groups = np.searchsorted(train_days, days[:rows]) // run
    split = _by_group(groups, f"by runs of {run} days in {column.name!r}", "train and test share no day")
    return replace(split, along=column.name)


def _kept_apart(groups: Array, rows: int) -> bool:
    """Whether rows share a group with others in train, as test rows almost never do."""
    _, sizes = np.unique(groups[:rows], return_counts=True)
    shared_in_train = sizes[sizes > 1].sum() / rows
    return bool(len(sizes) >= _FOLDS and shared_in_train > 0.1 and np.isin(groups[rows:], groups[:rows]).mean() < 0.01)


def _by_group(groups: Array, how: str, reason: str) -> Split:
    _, groups = np.unique(groups, return_inverse=True)
    place = np.random.RandomState(42).permutation(groups.max() + 1)[groups]
    finding = Finding("folds", f"{_FOLDS}, {how}", reason, notable=True)
    return Split(place % _FOLDS, _FOLDS, place % BLOCKS, finding, groups=place)


def _at_random(targets: Sequence[Target]) -> Split:
    """The very split that Kaggle's community shares predictions on."""
    from sklearn.model_selection import KFold, StratifiedKFold

    truth = targets[0].truth
    stratified = len(targets) == 1 and bool(targets[0].classes) and np.bincount(truth).max() >= _FOLDS
    splitter = (StratifiedKFold if stratified else KFold)(_FOLDS, shuffle=True, random_state=42)
    folds = np.empty(len(truth), np.int64)
    with warnings.catch_warnings(action="ignore"):  # of classes with fewer rows than there are folds
        for fold, (_, held) in enumerate(splitter.split(truth, truth)):
            folds[held] = fold
    blocks = np.random.RandomState(42).permutation(len(truth)) % BLOCKS
    how = f"{_FOLDS}, {'stratified' if stratified else 'shuffled'}"
    return Split(folds, _FOLDS, blocks, Finding("folds", how, "nothing sets the test rows apart"))


def _as_floats(cells: "pd.Series[Any]") -> Array:
    if cells.dtype.kind == "M":
        return np.where(cells.isna(), np.nan, cells.to_numpy().astype(np.int64))
    return cells.to_numpy(float)
