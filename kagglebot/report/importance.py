"""Which columns matter? By permutation, for a quick LightGBM on a sample of the rows."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kagglebot.arrays import Array, some_of
from kagglebot.report.section import Section, share
from kagglebot.task.probing import Cells, Probe
from kagglebot.task.scores import log_loss
from kagglebot.task.table import Table
from kagglebot.task.target import Target
from kagglebot.task.task import Task

_MOST_ROWS = 8000
_MOST_CELLS = 600_000
_MOST_TREES = 300
_MOST_TREE_CELLS = 40_000_000
_MOST_TARGETS = 8
_MOST_CLASSES = 100
_MOST_SHOWN = 12
_WORDS = 150


@dataclass(frozen=True, kw_only=True)
class Importance(Section):
    rises: dict[str, float]
    """By column, the share by which shuffling it raises the loss."""
    rows: int


def importance(task: Task, table: Table) -> Section:
    targets = task.targets[:_MOST_TARGETS]
    outputs = sum(min(one.outputs, _MOST_CLASSES) if one.outputs > 2 else 1 for one in targets)
    rounds = int(np.clip(_MOST_TREES // outputs, 6, 60))
    width = len(table.numbers) + len(table.categories) + _WORDS * bool(table.documents)
    most = max(300, min(_MOST_ROWS, min(_MOST_CELLS, _MOST_TREE_CELLS // (rounds * outputs)) // width))
    own = np.arange(len(task.split.folds)) < table.train_rows - table.extra_rows
    learned = some_of(np.flatnonzero(own & task.split.learned(0)), most)
    judged = np.random.default_rng(0).permutation(some_of(np.flatnonzero(task.split.folds == 0), most // 3))
    cells = _cells(table, np.concatenate([learned, judged]))
    found = [each for one in targets if (each := _rises(cells, one, learned, judged, rounds)) is not None]
    rises = pd.DataFrame(found).fillna(0).mean().astype(float).nlargest(_MOST_SHOWN)
    rises = rises[rises > 0.001]
    if rises.empty:
        return Section("None stands out: a quick model does no better with the columns than without them.")
    first, *others = map(str, rises.index[:3])
    then = f", then {' and '.join(others)}" if others else ""
    return Importance(
        f"A quick model leans most on {first} (shuffling it raises the loss by {share(rises.iloc[0])}){then}.",
        rises={str(name): float(rise) for name, rise in rises.items()},
        rows=len(learned),
    )


def _cells(table: Table, rows: Array) -> Cells:
    """With the commonest words of any text, which the table's own features only measure."""
    cells = Cells.of(table, rows)
    assert cells
    texts = [set(re.findall(r"\w{2,30}", table.documents[row][:2000].lower())) for row in rows if table.documents]
    counts = Counter(word for text in texts for word in sorted(text))
    if not (words := [word for word, _ in counts.most_common(_WORDS)]):
        return cells
    present = np.array([[word in text for word in words] for text in texts], np.float32)
    return Cells(np.hstack([cells.matrix, present]), np.append(cells.sources, [f"the word “{one}”" for one in words]))


def _rises(cells: Cells, target: Target, learned: Array, judged: Array, rounds: int) -> "pd.Series[float] | None":
    """None if the model is no better than a constant, because its leanings are then noise."""
    labels, truth = target.learned[learned], target.learned[judged]
    if not np.ptp(labels):
        return None
    if not target.classifies:
        params: dict[str, object] = {"objective": "l2"}
        constant = np.array([labels.mean()])
    else:
        counts = np.bincount(labels, minlength=target.outputs)
        places = np.argsort(-counts, kind="stable").argsort().clip(max=_MOST_CLASSES - 1)  # the rarest are as one
        labels, truth, size = places[labels], places[truth], min(target.outputs, _MOST_CLASSES)
        params = {"objective": "multiclass", "num_class": size, "lambda_l2": 1} if size > 2 else {"objective": "binary"}
        constant = (np.bincount(labels, minlength=size) / len(labels))[size == 2 :]

    def loss(predicted: Array) -> float:
        if not target.classifies:
            return float(np.square(predicted[:, 0] - truth).mean())
        return log_loss(truth, np.hstack([1 - predicted, predicted]) if predicted.shape[1] == 1 else predicted)

    probe = Probe(cells, labels, rounds, min_data_in_leaf=5 if target.outputs > 10 else 20, max_bin=63, **params)
    if not 0 < (whole := loss(probe.predict())) < 0.99 * loss(np.tile(constant, (len(truth), 1))):
        return None
    return probe.harm(loss, _MOST_SHOWN + 3) / whole
