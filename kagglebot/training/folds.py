"""Folds. They depend on the data alone, so that every run's predictions can be compared with every other's."""

import numpy as np

from kagglebot.arrays import Array
from kagglebot.models.base import FoldData
from kagglebot.task.task import Task

_MANY_ROWS = 5000


def assign_folds(task: Task) -> Array:
    """Each training row's fold, with the classes spread evenly. Small folds leave more rows to learn from."""
    count = 10 if len(task.truth) >= _MANY_ROWS else 5
    shuffled = np.random.RandomState(42).permutation(len(task.truth))  # this generator's stream is frozen
    by_class = shuffled[np.argsort(task.truth[shuffled], kind="stable")]
    folds = np.empty(len(task.truth), np.int64)
    folds[by_class] = np.arange(len(folds)) % count
    return folds


def fold_data(task: Task, folds: Array, fold: int) -> FoldData:
    """What a job may see. The fold's own labels are not in it."""
    count, learned = folds.max() + 1, folds != fold
    return FoldData(
        features=task.train[learned],
        truth=task.truth[learned],
        classes=task.classes,
        spare=folds[learned] == (fold + count // 2) % count,  # not the next fold, so a pair still learns every row
        validation=task.train[~learned],
        test=task.test,
    )
