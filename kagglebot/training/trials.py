"""A table model's trial: a scaled-down job that finds its one shared setting, and its speed."""

import time
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from kagglebot.arrays import some_of
from kagglebot.models.base import Context, Pace
from kagglebot.models.tables.base import TableModel
from kagglebot.models.tables.judge import Judge, Losses, verdict_of
from kagglebot.task.table import Table
from kagglebot.training.bench import Bench
from kagglebot.training.folds import table_rows
from kagglebot.training.members import Curve
from kagglebot.training.runner import Runner

_CELLS_PER_SECOND = 2_000_000
"""How large a trial may be, for each second that it has."""
_LEAST_ROWS = 1500
_ENOUGH_JUDGED_ROWS = 8000


@dataclass(frozen=True)
class _Outcome:
    losses: Losses
    pace: Pace
    """Projected to a whole job that learns from every row."""
    growth: float
    judged_rows: int


def run_trials(
    model: TableModel, runner: Runner, seconds: float, searched: bool
) -> tuple[TableModel, Pace, Curve | None]:
    """The model with its setting, the pace of one job, and the first trial's curve.

    On a small table, every fold has a say if time allows. A member that is `searched` is not judged on audit rows.
    """
    due, lanes = time.monotonic() + seconds, runner.lanes(model)
    subjects = len(runner.bench.subjects)
    waiting = list(product(range(runner.task.split.count), range(subjects)))
    outcomes: list[_Outcome] = []
    taken = 0.0
    while waiting and (not outcomes or time.monotonic() + taken < due):
        began, wave, waiting = time.monotonic(), waiting[:lanes], waiting[lanes:]
        trials = [partial(_trial, model, due - began, searched, fold, subject) for fold, subject in wave]
        outcomes += filter(None, runner.try_out(model, trials))
        taken = time.monotonic() - began
        if sum(one.judged_rows for one in outcomes) >= _ENOUGH_JUDGED_ROWS * subjects:
            break
    if not outcomes:
        raise ValueError("the target never varies within a fold")
    pace = np.median([(one.pace.fixed, one.pace.per_unit) for one in outcomes], axis=0) * subjects
    verdict = verdict_of([one.losses for one in outcomes], outcomes[0].growth)
    return model.tuned(verdict), Pace(*map(float, pace)), _curve(model, outcomes[0].losses)


def _curve(model: TableModel, losses: Losses) -> Curve | None:
    if model.trial_axis is None:
        return None
    return Curve.through(model.trial_axis, "validation loss", [(one[0], loss) for one, loss in losses.items()])


def _trial(
    model: TableModel, seconds: float, searched: bool, fold: int, place: int, bench: Bench, context: Context
) -> _Outcome | None:
    table, split, subject = bench.task.features, bench.task.split, bench.subjects[place]
    assert isinstance(table, Table)
    learned, validation, test = table_rows(table, split, fold)
    if searched:
        validation = validation[~split.audit[validation]]
    affordable = _CELLS_PER_SECOND * seconds / table.cells * table.rows / subject.targets[0].outputs ** 0.5
    part = min(1, min(max(affordable, _LEAST_ROWS), model.most_trial_rows) / len(learned))
    some, judged = some_of(learned, part * len(learned)), some_of(validation, max(part * len(validation), _LEAST_ROWS))
    # Test rows only fill the trial out, so that predicting takes its true share of the time.
    predicted = np.concatenate([judged, some_of(test, min(part * len(test), 3 * len(some)))])
    lesson = subject.lesson(table, some, predicted, split.blocks, model.extra_rows)
    if lesson.is_constant or not len(judged):
        return None
    judge = Judge(lambda predictions: subject.loss(judged, lesson.outputs(predictions[: len(judged)])), seconds)
    pace = model.explore(lesson, context, judge)
    larger = table.train_rows / len(some)
    rows_larger = (table.train_rows + len(test)) / (len(some) + len(predicted) - len(judged))
    fixed = pace.fixed * rows_larger ** min(model.cost_power, 1)
    projected = Pace(fixed, pace.per_unit * max(larger**model.cost_power, rows_larger / 2))
    return _Outcome(judge.losses, projected, len(learned) / len(some), len(judged))
