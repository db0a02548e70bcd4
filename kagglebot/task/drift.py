"""Whether a model can tell test rows from train rows. If it can, validation may not carry over to test."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from kagglebot.arrays import some_of
from kagglebot.task.findings import Finding, listed
from kagglebot.task.scores import auc
from kagglebot.task.table import Table
from kagglebot.task.task import Task

_MOST_ROWS = 10_000
_MOST_NAMED = 10
_LEAST_AUC = 0.6


def with_drift(task: Task) -> Task:
    found = _drift(task.features, task.split.along) if isinstance(task.features, Table) else None
    return replace(task, findings=(*task.findings, found)) if found else task


def _drift(table: Table, along: str | None) -> Finding | None:
    """The folds already imitate the difference in the column `along`."""
    import lightgbm

    sides = (np.arange(table.train_rows - table.extra_rows), np.arange(table.train_rows, table.rows))
    sources = np.array([*table.number_sources, *table.category_sources])
    columns = list(compress([*table.numbers, *table.categories], sources != along))
    sources = sources[sources != along]
    if min(map(len, sides)) < 20 or not columns:
        return None
    rows = np.random.default_rng(0).permutation(np.concatenate([some_of(side, _MOST_ROWS) for side in sides]))
    matrix = np.stack([column[rows] for column in columns], axis=1, dtype=np.float32)
    is_test, half = (rows >= table.train_rows).astype(np.int64), len(rows) // 2
    params = {"objective": "binary", "num_leaves": 8, "learning_rate": 0.2, "deterministic": True, "verbose": -1}
    booster = lightgbm.train(params, lightgbm.Dataset(matrix[:half], is_test[:half]), 30)
    judged = matrix[half:]

    def score_of(shuffled: str | None = None) -> float:
        chance = np.asarray(booster.predict(np.where(sources == shuffled, judged[::-1], judged)))
        return auc(is_test[half:], np.stack([1 - chance, chance], axis=1))

    score, sizes = score_of(), np.bincount(is_test[half:], minlength=2)
    if score < max(_LEAST_AUC, 0.5 + 3 * np.sqrt((1 / sizes.clip(1)).sum() / 12)):  # three standard errors of chance
        return None
    used = pd.Series(booster.feature_importance("gain")).groupby(sources).sum().nlargest(_MOST_NAMED)
    lost = pd.Series({name: score - score_of(str(name)) for name in used.index})
    telling = lost[lost >= min(0.2 * lost.max(), lost.max())].sort_values(ascending=False)
    reason = f"a model tells their rows apart with AUC {score:.2f}, so validation may not carry over to test"
    return Finding("warning", f"train and test differ in {listed(list(telling.index))}", reason, notable=True)
