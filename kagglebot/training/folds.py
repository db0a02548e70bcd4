"""What a job may see. Its own fold's truth is never in it."""

from collections.abc import Sequence

import numpy as np

from kagglebot.arrays import Array
from kagglebot.models.base import ImageFold
from kagglebot.models.tables.lessons import ExtraUse, Subject, TableFold
from kagglebot.task.splits import Split
from kagglebot.task.table import Table
from kagglebot.task.target import Target
from kagglebot.task.task import Images, Task

_MOST_CLUSTERS = 24


def image_fold(task: Task, fold: int) -> ImageFold:
    images, split, target = task.features, task.split, task.targets[0]
    assert isinstance(images, Images)
    learned = split.learned(fold)
    truth, classes, readout = target.truth[learned], target.classes, None
    if len(task.targets) > 1 or not target.classifies:
        truth, readout = _as_classes(task.targets, learned)
        classes = tuple(f"cluster {place}" for place in range(len(readout)))
    return ImageFold(
        features=images.train.at(learned),
        truth=truth,
        classes=classes,
        # Not the next fold, so that a pair still learns every row.
        spare=split.folds[learned] == (fold + split.count // 2) % split.count,
        validation=images.train.at(~learned),
        test=images.test,
        unreadable=images.unreadable,
        readout=readout,
    )


def _as_classes(targets: Sequence[Target], rows: Array) -> tuple[Array, Array]:
    """Image models learn classes, so rows with like targets share one, which stands for their average."""
    from sklearn.cluster import KMeans

    outputs = np.column_stack(
        [np.eye(one.outputs)[one.truth[rows]] if one.classifies else one.learned[rows] for one in targets]
    )
    distinct, truth = np.unique(outputs, axis=0, return_inverse=True)
    if len(distinct) > (most := min(_MOST_CLUSTERS * len(targets), max(len(outputs) // 20, 4))):
        clusters = KMeans(most, n_init=1, random_state=0).fit_predict(outputs / outputs.std(axis=0).clip(1e-12))
        truth = np.unique(clusters, return_inverse=True)[1]
    return truth, np.stack([outputs[truth == one].mean(axis=0) for one in range(truth.max() + 1)])


def table_rows(table: Table, split: Split, fold: int) -> tuple[Array, Array, Array]:
    """The learned, validation and test rows."""
    test = np.arange(table.train_rows, table.rows)
    return np.flatnonzero(split.learned(fold)), np.flatnonzero(split.folds == fold), test


def table_fold(table: Table, split: Split, subjects: list[Subject], fold: int, use: ExtraUse = "train") -> TableFold:
    learned, validation, test = table_rows(table, split, fold)
    predicted = np.concatenate([validation, test])
    return TableFold([one.lesson(table, learned, predicted, split.blocks, use) for one in subjects], len(validation))
