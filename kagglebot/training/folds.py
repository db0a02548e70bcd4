"""What a job may see. Its own fold's truth is never in it."""

import numpy as np

from kagglebot.arrays import Array
from kagglebot.models.base import ImageFold
from kagglebot.models.tables.lessons import ExtraUse, Subject, TableFold
from kagglebot.task.splits import Split
from kagglebot.task.table import Table
from kagglebot.task.task import Images, Task


def image_fold(task: Task, fold: int) -> ImageFold:
    images, split, (target,) = task.features, task.split, task.targets
    assert isinstance(images, Images)
    learned = split.learned(fold)
    return ImageFold(
        features=images.train[learned],
        truth=target.truth[learned],
        classes=target.classes,
        # Not the next fold, so that a pair still learns every row.
        spare=split.folds[learned] == (fold + split.count // 2) % split.count,
        validation=images.train[~learned],
        test=images.test,
    )


def table_rows(table: Table, split: Split, fold: int) -> tuple[Array, Array, Array]:
    """The learned, validation and test rows."""
    test = np.arange(table.train_rows, table.rows)
    return np.flatnonzero(split.learned(fold)), np.flatnonzero(split.folds == fold), test


def table_fold(table: Table, split: Split, subjects: list[Subject], fold: int, use: ExtraUse = "train") -> TableFold:
    learned, validation, test = table_rows(table, split, fold)
    predicted = np.concatenate([validation, test])
    return TableFold([one.lesson(table, learned, predicted, split.blocks, use) for one in subjects], len(validation))
