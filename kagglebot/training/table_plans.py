"""Sizing a table model to its time."""

from kagglebot.models.base import Pace
from kagglebot.models.tables.base import TableModel
from kagglebot.task.splits import REFIT, Split
from kagglebot.task.table import Table
from kagglebot.training.budget import Budget
from kagglebot.training.plans import ENOUGH_SHARED_ROWS, MARGIN, LeftOutError, Plan, in_waves
from kagglebot.training.recipes import Entry
from kagglebot.training.runner import Runner
from kagglebot.training.trials import run_trials

_TRIAL_SHARE = 0.22


def plan_table(entry: Entry, runner: Runner, budget: Budget, seconds: float, left: float, first: bool) -> Plan:
    """It has `seconds`, but takes more of what is `left` if it would be worthless without, or if it is the `first`."""
    model, table, split, began = entry.model, runner.task.features, runner.task.split, budget.spent
    assert isinstance(model, TableModel)
    assert isinstance(table, Table)
    if reason := model.unsuited(table):
        raise LeftOutError(reason)
    if not model.prepare(
        table, 0.6 * left if first else min(max(0.3 * left, 4 * seconds), 0.6 * left), runner.local_device
    ):
        raise LeftOutError
    trial_seconds = _TRIAL_SHARE * max(seconds, first * left / 3)
    model, pace, curve = run_trials(model.adapted(table), runner, trial_seconds, entry.searched)
    seconds, left = (time - (budget.spent - began) for time in (seconds, left))

    waves = in_waves([0, REFIT, *range(1, min(entry.folds or split.count, split.count))], runner.lanes(model))
    # The pace is that of a job on every row.
    loads = [max(float(split.learned(fold).mean()) for fold in wave) ** 0.8 for wave in waves]
    least = len(waves) if entry.folds else _waves_to_compare_on(waves, split)

    def cost(size: float, count: int) -> float:
        return pace.seconds(size) * sum(loads[:count]) / MARGIN

    if first and not split.by_time and cost(model.worthwhile_size, least) > left / 2:
        least = 1  # one finished model, on four fifths of the rows, beats two unfinished ones
    needed = cost(model.worthwhile_size, least)
    if first:  # when even one good member is dear, several poor ones are no substitute
        seconds = max(seconds, min(cost(model.ample_size, least), left if needed > 0.25 * left else left / 2))
    elif needed > min(left, 3 * seconds + 0.1 * left):
        raise LeftOutError
    seconds = min(max(seconds, needed), left)
    count = max((one for one in range(least, len(waves) + 1) if cost(model.ample_size, one) <= seconds), default=least)
    model = model.sized(pace.affordable(MARGIN * seconds / sum(loads[:count])))
    first_wave = Pace(pace.fixed * loads[0], pace.per_unit * loads[0])
    refit_weight = 1 if split.by_time or model.refit_alone else 0.5
    return Plan(model, first_wave, waves[:count], 1 if first else least, refit_weight, curve)


def _waves_to_compare_on(waves: list[list[int]], split: Split) -> int:
    rows = 0
    for count, wave in enumerate(waves, 1):
        rows += sum(int((split.folds == fold).sum()) for fold in wave)
        if rows >= ENOUGH_SHARED_ROWS and any(REFIT in one for one in waves[:count]):
            return count
    return len(waves)
