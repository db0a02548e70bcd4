"""The way through: fetch, understand, train, combine, write, submit, record."""

import platform
import shlex
import sys
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from kagglebot import __version__
from kagglebot.ensemble.combiners import Evidence
from kagglebot.ensemble.selection import combine, member_score
from kagglebot.errors import KagglebotError, QuotaError
from kagglebot.hosts.competition import label
from kagglebot.ledger.records import RunRecord
from kagglebot.models.catalog import find_model
from kagglebot.models.devices import choose_device
from kagglebot.options import RunOptions
from kagglebot.progress import Note
from kagglebot.results import MemberSummary, RunResult
from kagglebot.submitting import Outcome, clearly_better, hash_of
from kagglebot.task.task import Task
from kagglebot.training.budget import Budget
from kagglebot.training.members import shared_rows
from kagglebot.training.planner import Planner
from kagglebot.training.recipe_files import find_recipe
from kagglebot.training.recipes import Recipe, lone_model, read_recipe
from kagglebot.training.runner import Runner
from kagglebot.training.store import Store
from kagglebot.venue import Venue
from kagglebot.workspace import make_private, write_atomically

_LIBRARIES = ("numpy", "pandas", "sklearn", "torch", "lightgbm", "catboost", "xgboost")


def run(venue: Venue, options: RunOptions, started: float | None = None) -> RunResult:
    budget = Budget(options.budget, started)
    venue.ledger.history(venue.competition.key)  # what can fail should fail before the training
    recipe_file = find_recipe(options.recipe, venue.workspace) if options.recipe else None
    if options.model:
        find_model(options.model)
    choose_device(options.device, wanted=False)
    with budget.paused():
        venue.fetch()
        sending = options.submit and venue.host.takes_submissions()
        metric_name = venue.host.metric_name()
    task = venue.understand(metric_name)
    notable = (f"  {one.topic}: {one.conclusion} ({one.reason})" for one in task.findings if one.notable)
    venue.report(Note("\n".join([label(venue.competition.key), *notable])))
    recipe = _choose_recipe(venue, options, recipe_file, task)
    device = choose_device(options.device, any(entry.model.uses_accelerator for entry in recipe.entries))

    runner = Runner(task, Store(venue.workspace.runs(venue.competition.key)), device)
    planner = Planner(runner, budget, options.seed, venue.report)
    planner.train(recipe)
    result, content = _combine_and_write(venue, planner, recipe)
    record = _record(venue, result, content, task, options, device)

    if sending:
        return _with_outcome(result, _submit(venue, record, content, task))
    return replace(result, reason="The folder has no solution.csv to score against." if options.submit else None)


def _choose_recipe(venue: Venue, options: RunOptions, file: Path | None, task: Task) -> Recipe:
    if not (options.ensemble or file):
        return lone_model(options.model, task)
    recipe = read_recipe(file or find_recipe(task.kind, venue.workspace), task)
    return replace(recipe, combine=options.combine or recipe.combine)


def _combine_and_write(venue: Venue, planner: Planner, recipe: Recipe) -> tuple[RunResult, bytes]:
    task, members = planner.runner.task, planner.members
    shared, test = shared_rows(members, task.split.folds), np.stack([member.test for member in members])
    own = list(zip(task.targets, task.output_slices, strict=True))
    evidence = [Evidence(shared.stack[:, :, outputs], target.at(shared.rows)) for target, outputs in own]
    combination = combine(evidence, recipe.combine)
    deciders = zip(combination.deciders, task.output_slices, strict=True)
    content = task.submission([decider.answers(test[:, :, outputs]) for decider, outputs in deciders])
    name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{recipe.name}-{hash_of(content)[:8]}.csv"
    file = make_private(venue.workspace.submissions(venue.competition.key)) / name
    write_atomically(file, content)
    summaries = [
        MemberSummary(
            name=member.name,
            model=member.model.name,
            validation_score=member_score(evidence, place),
            seconds=round(member.seconds, 2),
            device=member.device,
            folds=member.folds,
            weight=float(weight),
            seed=member.seed,
            params=member.model.model_dump(mode="json"),
            jobs=[job.facts for job in member.results.values()],
        )
        for place, (member, weight) in enumerate(zip(members, combination.weights, strict=True))
    ]
    result = RunResult(
        competition=venue.competition.key,
        practice=venue.competition.is_practice,
        recipe=recipe.name,
        metric=task.metric.name,
        validation_score=combination.score,
        validation_noise=combination.noise,
        validation_rows=len(shared.rows),
        validation_folds=shared.folds,
        combiner=combination.name,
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
    versions = {name: str(sys.modules[name].__version__) for name in _LIBRARIES if name in sys.modules}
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
    command = shlex.join(["kagglebot", "submit", record.file, "-c", venue.address, *venue.grading_options])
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
