"""Whether a model can tell test rows from train rows. If it can, validation may not carry over to test."""

from dataclasses import dataclass, replace

import numpy as np

from kagglebot.arrays import Array, some_of
from kagglebot.task.findings import Finding, listed
from kagglebot.task.probing import Cells, Probe
from kagglebot.task.scores import auc
from kagglebot.task.table import Table
from kagglebot.task.task import Task

_MOST_ROWS = 10_000
_MOST_NAMED = 10
_LEAST_AUC = 0.6


@dataclass(frozen=True)
class Drift:
    auc: float
    columns: list[str]
    """Those that give test rows away, the most telling first. None does if the AUC is near chance."""


def with_drift(task: Task) -> Task:
    drift = find_drift(task.features, task.split.along) if isinstance(task.features, Table) else None
    if not (drift and drift.columns):
        return task
    reason = f"a model tells their rows apart with AUC {drift.auc:.2f}, so validation may not carry over to test"
    found = Finding("warning", f"train and test differ in {listed(drift.columns)}", reason, notable=True)
    return replace(task, findings=(*task.findings, found))


def sides_of(table: Table, most: int = _MOST_ROWS) -> list[Array]:
    """Samples of train's own rows and of test's."""
    sides = (np.arange(table.train_rows - table.extra_rows), np.arange(table.train_rows, table.rows))
    return [some_of(side, most) for side in sides]


def find_drift(table: Table, along: str | None, most_rows: int = _MOST_ROWS) -> Drift | None:
    """None if there is too little to judge by. The folds already imitate the difference in the column `along`."""
    sides = sides_of(table, most_rows)
    rows = np.random.default_rng(0).permutation(np.concatenate(sides))
    if min(map(len, sides)) < 20 or not (cells := Cells.of(table, rows, without=along)):
        return None
    is_test, half = (rows >= table.train_rows).astype(np.int64), len(rows) // 2
    probe = Probe(cells, is_test[:half], 30, objective="binary")

    def score_of(chance: Array) -> float:
        return auc(is_test[half:], np.hstack([1 - chance, chance]))

    score, sizes = score_of(probe.predict()), np.bincount(is_test[half:], minlength=2)
    if score < max(_LEAST_AUC, 0.5 + 3 * np.sqrt((1 / sizes.clip(1)).sum() / 12)):  # three standard errors of chance
        return Drift(score, [])
    lost = probe.harm(lambda chance: -score_of(chance), _MOST_NAMED)
    return Drift(score, list(lost[lost >= min(0.2 * lost.max(), lost.max())].index))
