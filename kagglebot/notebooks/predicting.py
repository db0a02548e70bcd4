"""A submitted notebook's work: training an ensemble's settled jobs again, and combining them with fixed weights."""

from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

import numpy as np

from kagglebot.arrays import Array
from kagglebot.ensemble.combiners import Rule
from kagglebot.ensemble.selection import Decider
from kagglebot.errors import KagglebotError
from kagglebot.models.tables.base import TableModel
from kagglebot.notebooks.order import Prediction, SettledMember
from kagglebot.progress import Note, Report
from kagglebot.task.table import Table
from kagglebot.task.target import Adjustment, Target
from kagglebot.training.budget import Budget
from kagglebot.training.members import test_predictions
from kagglebot.training.plans import in_waves
from kagglebot.training.runner import Runner, Watch
from kagglebot.training.store import Job, JobResult

_RULES = {kind.__name__: kind for kind in get_args(Rule)}
_KEPT_FOR_WRITING = 0.1


def describe(decider: Decider) -> dict[str, Any]:
    def plain(part: Any) -> dict[str, Any]:
        return {one.name: np.asarray(getattr(part, one.name)).tolist() for one in fields(part)}

    return {"kind": type(decider.rule).__name__, "rule": plain(decider.rule), "adjustment": plain(decider.adjustment)}


def _decider(described: dict[str, Any], target: Target) -> Decider:
    def arrays(part: str) -> dict[str, Any]:
        return {name: np.array(value) if isinstance(value, list) else value for name, value in described[part].items()}

    return Decider(target, _RULES[described["kind"]](**arrays("rule")), Adjustment(**arrays("adjustment")))


def predict(
    work: Prediction, runner: Runner, root: Path, budget: Budget, report: Report
) -> tuple[bytes, dict[str, str]]:
    """The submission, and why any member is missing from it."""
    tests: dict[int, Array] = {}
    left_out: dict[str, str] = {}
    for place, member in enumerate(work.members):
        if member:
            try:
                results, is_whole = _trained(member, runner, root, budget)
                if results:
                    tests[place] = test_predictions(results, member.refit_weight)
                if not is_whole:
                    left_out[member.name] = "it does not fit the notebook's time limit"
            except Exception as error:  # a rerun that nobody can watch must still make a file
                left_out[member.name] = f"it cannot run on Kaggle ({error or type(error).__name__})"
            report(Note(f"{member.name}: {left_out.get(member.name, 'done')}"))
    if not tests:
        raise KagglebotError("No member could be trained.")
    average: Array = np.mean(list(tests.values()), axis=0)
    task = runner.task
    stack = np.stack([tests.get(place, average) for place in range(len(work.members))])
    own = zip(work.deciders, task.targets, task.output_slices, strict=True)
    return task.submission([_decider(one, target).answers(stack[:, :, part]) for one, target, part in own]), left_out


def _trained(member: SettledMember, runner: Runner, root: Path, budget: Budget) -> tuple[dict[int, JobResult], bool]:
    """The jobs that ended in time, and whether all did."""
    task, model = runner.task, member.revived(runner.task, root)
    watch = Watch(lambda: budget.left - _KEPT_FOR_WRITING * budget.seconds)
    if isinstance(model, TableModel) and isinstance(task.features, Table):
        model.prepare(task.features, np.inf, runner.device)
    results: dict[int, JobResult] = {}
    # A longer test period can leave fewer folds by time.
    folds = [fold for fold in member.folds if fold < task.split.count]
    for wave in in_waves(folds, runner.lanes(model)):
        if watch.seconds_left() < 0:
            break
        results |= runner.run([Job(model, member.seed, fold, task.data_hash) for fold in wave], watch)
    whole = {fold: one for fold, one in results.items() if one.facts["cut_at"] is None}
    return whole, len(whole) == len(folds)
