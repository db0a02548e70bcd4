"""The way through: fetch, understand, train, combine, write, submit, record."""

import platform
import shlex
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np

from kagglebot import __version__
from kagglebot.ensemble.selection import combine
from kagglebot.errors import KagglebotError, QuotaError
from kagglebot.hosts.competition import label
from kagglebot.ledger.records import RunRecord
from kagglebot.models.devices import choose_device
from kagglebot.options import RunOptions
from kagglebot.progress import Note
from kagglebot.results import MemberSummary, RunResult
from kagglebot.submitting import Outcome, clearly_better, hash_of
from kagglebot.task.task import Task
from kagglebot.task.understand import understand
from kagglebot.training.budget import Budget
from kagglebot.training.members import shared_rows
from kagglebot.training.planner import Planner
from kagglebot.training.recipe_files import find_recipe
from kagglebot.training.recipes import Recipe, lone_model, read_recipe
from kagglebot.training.runner import Runner
from kagglebot.training.store import Store
from kagglebot.venue import Venue
from kagglebot.workspace import make_private, write_atomically


def run(venue: Venue, options: RunOptions, started: float | None = None) -> RunResult:
    budget = Budget(options.budget, started)
    venue.ledger.history(venue.competition.key)  # what can fail should fail before the training
    recipe = _choose_recipe(venue, options)
    device = choose_device(options.device, any(entry.model.uses_accelerator for entry in recipe.entries))
    with budget.paused():
        folder = venue.fetch()
        sending = options.submit and venue.host.takes_submissions()
        metric_name = venue.host.metric_name()
    task = understand(folder, metric_name)
    venue.report(Note(f"{label(venue.competition.key)}: {' '.join(task.notes)}"))

    runner = Runner(task, Store(venue.workspace.runs(venue.competition.key)), device)
    planner = Planner(runner, budget, options.seed, venue.report)
    planner.train(recipe)
    result, content = _combine_and_write(venue, planner, recipe)
    record = _record(venue, result, content, task, options, device)

    if sending:
        return _with_outcome(result, _submit(venue, record, content, task))
    return replace(result, reason="The folder has no solution.csv to score against." if options.submit else None)


def _choose_recipe(venue: Venue, options: RunOptions) -> Recipe:
    if not (options.ensemble or options.recipe):
        return lone_model(options.model or "convnet")
    recipe = read_recipe(find_recipe(options.recipe or "images", venue.workspace))
    return replace(recipe, combine=options.combine or recipe.combine)


def _combine_and_write(venue: Venue, planner: Planner, recipe: Recipe) -> tuple[RunResult, bytes]:
    task, members = planner.runner.task, planner.members
    shared = shared_rows(members, planner.runner.folds)
    truth = task.truth[shared.rows]
    combination = combine(shared.stack, truth, task.metric, recipe.combine)
    content = task.submission(combination.rule.apply(np.stack([member.test for member in members])))
    name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{recipe.name}-{hash_of(content)[:8]}.csv"
    file = make_private(venue.workspace.submissions(venue.competition.key)) / name
    write_atomically(file, content)
    summaries = [
        MemberSummary(
            name=member.name,
            model=member.model.name,
            validation_score=task.metric.score(truth, predictions),
            seconds=round(member.seconds, 2),
            device=member.device,
            folds=list(member.results),
            weight=float(weight),
            seed=member.seed,
            params=member.model.model_dump(mode="json"),
            jobs=[job.facts for job in member.results.values()],
        )
        for member, predictions, weight in zip(members, shared.stack, combination.rule.weights, strict=True)
    ]
    result = RunResult(
        competition=venue.competition.key,
        practice=venue.competition.is_practice,
        recipe=recipe.name,
        metric=task.metric.name,
        validation_score=combination.score,
        validation_noise=combination.noise,
        validation_rows=len(truth),
        validation_folds=shared.folds,
        combiner=combination.rule.name,
        combiners=combination.candidates,
        members=summaries,
        left_out=planner.left_out,
        seconds=round(planner.budget.spent, 2),
        submission=str(file),
    )
    return result, content


def _record(venue: Venue, result: RunResult, content: bytes, task: Task, options: RunOptions, device: str) -> RunRecord:
    facts = asdict(result)
    details = {
        name: facts[name] for name in ("members", "left_out", "combiners", "validation_rows", "validation_folds")
    }
    versions = {name: version(name) for name in ("numpy", "pandas", "scikit-learn", "torch")}
    record = RunRecord(
        competition=result.competition,
        recipe=result.recipe,
        seed=options.seed,
        data_hash=task.data_hash,
        device=device,
        metric=result.metric,
        combiner=result.combiner,
        validation_score=result.validation_score,
        validation_noise=result.validation_noise,
        seconds=result.seconds,
        file=venue.workspace.shorten(Path(result.submission)),
        file_hash=hash_of(content),
        details={
            **details,
            "budget": options.budget,
            "versions": {"kagglebot": __version__, "python": platform.python_version(), **versions},
        },
    )
    venue.ledger.add_run(record)
    return record


def _submit(venue: Venue, record: RunRecord, content: bytes, task: Task) -> Outcome:
    command = shlex.join(["kagglebot", "submit", record.file, "-c", venue.address])
    if better := clearly_better(venue.ledger.history(record.competition), record, task.metric.greater_is_better):
        reason = f"It validates clearly worse than an accepted file, which had {better.validation_score:.5f}."
        return Outcome(False, reason=f"{reason}\nTo send it all the same: {command}")
    summary = f"kagglebot {record.recipe}, {record.combiner}, validation {record.validation_score:.5f}"
    try:
        outcome = venue.submitter.submit(venue.workspace.root / record.file, content, summary)
    except QuotaError as error:
        return Outcome(False, reason=f"{error}\nTo send it then: {command}")
    except KagglebotError as error:
        raise KagglebotError(f"{error}\nThe run is recorded. To send its file: {command}") from None
    if outcome.submitted:
        return outcome
    return replace(outcome, reason=f"{outcome.reason}\nTo send it all the same: {command} --again")


def _with_outcome(result: RunResult, outcome: Outcome) -> RunResult:
    result = replace(result, submitted=outcome.submitted, reason=outcome.reason)
    if entry := outcome.entry:
        return replace(
            result,
            status=entry.status,
            error=entry.error,
            public_score=entry.public_score,
            rank=entry.rank,
            teams=entry.teams,
        )
    return result
