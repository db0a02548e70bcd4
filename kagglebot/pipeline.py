"""The way through: fetch, understand, train, combine, write, submit, record."""

import os
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

from kagglebot.errors import KagglebotError, NotebookError, UnfitError
from kagglebot.finishing import combine_and_write, record
from kagglebot.hosts.competition import label
from kagglebot.ledger.records import Bar, Entry, Status
from kagglebot.models.catalog import find_model
from kagglebot.models.pretrained.base import is_pretrained
from kagglebot.notebooks.submitting import combine_and_write_script
from kagglebot.options import Place, RunOptions
from kagglebot.own_code import is_import_path
from kagglebot.places import choose_place, train
from kagglebot.progress import Note
from kagglebot.results import RunResult
from kagglebot.submitting.kept import Kept
from kagglebot.submitting.merit import Merit
from kagglebot.submitting.queue import Queue
from kagglebot.task.task import Task
from kagglebot.training.budget import Budget
from kagglebot.training.planner import Planner
from kagglebot.training.recipe_files import find_recipe
from kagglebot.training.recipes import Recipe, lone_model, read_recipe
from kagglebot.venue import Venue

_SHARE_OF_TIME_TO_DEADLINE = 0.8
_SHARE_WITH_A_NOTEBOOK = 0.2
"""It may queue, and a submitted one trains everything again."""


def run(venue: Venue, options: RunOptions, started: float | None = None) -> RunResult:
    budget, key = Budget(options.budget, started), venue.competition.key
    venue.ledger.history(key)  # what can fail should fail before the training
    recipe_file = find_recipe(options.recipe, venue.workspace) if options.recipe else None
    if options.model and not is_import_path(options.model):
        find_model(options.model)
    place = choose_place(venue, options)
    with budget.paused():
        if sending := options.submit and _is_open(venue):
            venue.seconds_to_deadline()
        venue.fetch()
        in_notebook = sending and venue.host.takes_only_notebooks()
        share = _SHARE_WITH_A_NOTEBOOK if in_notebook or place is Place.KAGGLE else _SHARE_OF_TIME_TO_DEADLINE
        if sending and (most := share * venue.seconds_to_deadline()) < budget.seconds:
            budget.seconds = most
            venue.report(Note(f"The budget is cut to {most:.0f} s, to submit before the deadline."))
        metric_name = venue.host.metric_name()
    task = venue.understand(metric_name, budget.paused)
    notable = (f"  {one.topic}: {one.conclusion} ({one.reason})" for one in task.findings if one.notable)
    venue.report(Note("\n".join([label(key), *notable])))
    recipe = _choose_recipe(venue, options, recipe_file, task)
    planner = train(place, venue, options, task, recipe, budget, in_notebook)
    kept = Kept(venue.workspace.kept(key))
    if sending:
        result = _record_and_submit(
            venue, planner, Merit(task, kept), Bar.BETTER if options.if_better else Bar.NOT_WORSE
        )
    else:
        record(venue, finished := combine_and_write(venue, planner), planner, None, kept)
        reason = "The folder has no solution.csv to score against." if options.submit else None
        result = replace(finished.result, reason=reason)
    kept.tidy(venue.ledger.history(key))
    return result


def _is_open(venue: Venue) -> bool:
    """Whether the host would score our file. Scores are fetched first, because they still come after it has closed."""
    if not venue.competition.is_on_kaggle:
        venue.fetch()
    else:
        venue.host.deadline()  # fails on bad credentials or a wrong slug before anything is written
        try:
            venue.submitter.sync()
        except KagglebotError as error:
            venue.report(Note(f"The ledger was not brought up to date. {error}"))
    return venue.host.takes_submissions()


def _choose_recipe(venue: Venue, options: RunOptions, file: Path | None, task: Task) -> Recipe:
    if not (options.ensemble or file):
        return lone_model(options.model, task, venue.workspace.root)
    recipe = read_recipe(file or find_recipe(task.kind, venue.workspace), task, venue.workspace.root)
    return replace(recipe, combine=options.combine or recipe.combine)


def _record_and_submit(venue: Venue, planner: Planner, merit: Merit, bar: Bar) -> RunResult:
    finish = combine_and_write_script if venue.host.takes_only_notebooks() else combine_and_write
    while True:
        entry = record(venue, finished := finish(venue, planner), planner, bar, merit.kept)
        try:
            with planner.trainer.budget.paused():
                return _submit(venue, finished.result, entry, merit)
        except UnfitError as error:  # the score that is sent must be that of the members which ran there
            planner.drop(error.left_out)


def _withdraw_pretrained(venue: Venue) -> None:
    """A file that waits from before they were turned off must not be sent."""
    waiting = [entry.run_id for entry in venue.submitter.history() if entry.run_id and entry.waiting]
    members = {run_id: venue.ledger.details(run_id)["members"] for run_id in waiting}
    venue.ledger.stop_waiting([run for run in waiting if any(is_pretrained(one["params"]) for one in members[run])])


def _submit(venue: Venue, result: RunResult, run: Entry, merit: Merit) -> RunResult:
    if not venue.settings.pretrained:
        _withdraw_pretrained(venue)
    quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
    command = quoted(["kagglebot", "submit", run.file, "-c", venue.address, *venue.grading_options])
    try:
        outcome = Queue(venue.sender, merit).send_best(run)
    except NotebookError:
        raise
    except KagglebotError as error:
        raise KagglebotError(
            f"{error}\nThe run is recorded, and the next one tries again. By hand: {command}"
        ) from None
    entry, again = outcome.entry, " --again" * bool(outcome.entry and outcome.entry.tag == run.tag)
    reason = outcome.reason and f"{outcome.reason}\nTo send it all the same: {command}{again}"
    if entry is None:
        waits = any(one.run_id == run.run_id and one.waiting for one in venue.ledger.history(run.competition))
        return replace(result, reason=reason, status=Status.WAITING if waits else Status.NOT_SUBMITTED)
    return replace(
        result,
        submitted=outcome.submitted,
        sent=str(venue.workspace.root / entry.file) if outcome.submitted else None,
        reason=reason,
        status=entry.status,
        error=entry.error,
        public_score=entry.public_score,
        rank=entry.rank,
        teams=entry.teams,
        percentile=entry.percentile,
    )
