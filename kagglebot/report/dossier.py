"""All that is known of a competition, and which of it may be compared."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from kagglebot.ensemble.scorecard import Scorecard
from kagglebot.errors import InputError, KagglebotError
from kagglebot.hosts.competition import score_kind
from kagglebot.ledger.records import Entry
from kagglebot.own_code import is_import_path
from kagglebot.progress import Note
from kagglebot.report.section import counted
from kagglebot.report.sources import OnDisk
from kagglebot.submitting.kept import Kept
from kagglebot.submitting.leaderboard import Leaderboard
from kagglebot.task.metrics import Metric, find_metric
from kagglebot.task.task import Task
from kagglebot.venue import Venue

_RESAMPLES = 50


@dataclass(frozen=True)
class Dossier:
    venue: Venue
    history: list[Entry]
    comparable: list[Entry]
    """The entries that were validated on one basis: the data's as it is now, or else the latest."""
    task: Task | None
    """None unless it has that basis."""
    host_metric: str | None
    leaderboard: Callable[[], Leaderboard | None]
    _scorecards: dict[str | None, Scorecard | None] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return score_kind(self.venue.competition.key)

    @cached_property
    def runs(self) -> list[Entry]:
        """Of the comparable entries, one for each run, however often its file was sent."""
        return list({one.run_id or one.tag: one for one in self.comparable}.values())

    @cached_property
    def metric(self) -> str | None:
        return self.task.metric.name if self.task else next((one.metric for one in self.runs if one.metric), None)

    @cached_property
    def sign(self) -> int | None:
        """The direction of validation scores, if anything tells it."""
        if known := self.task.metric if self.task else _known(self.metric):
            return known.sign
        if self.runs and (greater := self.details(self.runs[-1]).get("greater_is_better")) is not None:
            return 1 if greater else -1
        return None if self.metric else self._host_sign

    @cached_property
    def same_metric(self) -> bool:
        """Whether the host scores by the metric that we validate by, as far as is known."""
        theirs = _known(self.host_metric)
        return not (theirs and self.metric) or theirs.name in (self.metric, self.metric.partition("@")[0] + "@k")

    @cached_property
    def public_sign(self) -> int | None:
        return self._host_sign or (self.sign if self.same_metric else None)

    @cached_property
    def scored(self) -> list[Entry]:
        """Those with a score from the host. A local host scores by whichever metric each command was given."""
        scored = [one for one in self.history if one.public_score is not None]
        if self.venue.competition.is_on_kaggle:
            return scored
        only_metric = len({one.metric for one in self.history if one.metric}) < 2
        return [one for one in scored if one.metric == self.metric or (only_metric and not one.metric)]

    @cached_property
    def best_public(self) -> Entry | None:
        sign = self.public_sign if self.scored else None
        return max(self.scored, key=lambda one: sign * (one.public_score or 0)) if sign else None

    @cached_property
    def ranked(self) -> list[Entry]:
        """The runs, best first by validation, and of equals the latest."""
        return sorted(self.runs, key=self.gain)[::-1] if self.runs and self.sign else []

    @cached_property
    def featured(self) -> Entry | None:
        """The run that is looked into: the best of those whose predictions are kept."""
        if best := next((one for one in self.ranked if one.tag in self.kept_tags), None):
            return next(one for one in self.runs if one.tag == best.tag)  # of runs with one file, the first's are kept
        return next(iter(self.ranked or self.runs[-1:]), None)

    @cached_property
    def kept_tags(self) -> set[str]:
        return self._kept.tags() if self.task else set()

    def gain(self, entry: Entry) -> float:
        assert self.sign
        assert entry.validation_score is not None
        return self.sign * entry.validation_score

    def noise(self, entry: Entry) -> float | None:
        """An entry that is known only from Kaggle has the same rows as the others, and so about the same noise."""
        return self._usual_noise if entry.validation_noise is None else entry.validation_noise

    def lead(self, entry: Entry, rival: Entry) -> tuple[float, float | None]:
        """The gain over a rival, and its standard error: row by row if both have kept their predictions."""
        own, theirs = self.scorecard(entry), self.scorecard(rival)
        if self.task and own and theirs and len(rows := np.intersect1d(own.rows, theirs.rows)) > 1:
            lead = own.lead(theirs, self.task.targets, rows, _RESAMPLES)
            return lead.gain, lead.noise
        first, second = self.noise(entry), self.noise(rival)
        return self.gain(entry) - self.gain(rival), None if first is None or second is None else math.hypot(
            first, second
        )

    def scorecard(self, entry: Entry) -> Scorecard | None:
        if entry.tag not in self._scorecards:
            self._scorecards[entry.tag] = self._kept.scorecard(entry)
        return self._scorecards[entry.tag]

    def details(self, entry: Entry) -> dict[str, Any]:
        return self.venue.ledger.details(entry.run_id) if entry.run_id else {}

    @property
    def _kept(self) -> Kept:
        return Kept(self.venue.workspace.kept(self.venue.competition.key))

    @cached_property
    def _host_sign(self) -> int | None:
        if theirs := _known(self.host_metric):
            return theirs.sign
        board = self.leaderboard()
        return board.sign if board else None

    @cached_property
    def _usual_noise(self) -> float | None:
        known = [one.validation_noise for one in self.runs if one.validation_noise is not None]
        return float(np.median(known)) if known else None


def gather(venue: Venue, history: list[Entry], leaderboard: Callable[[], Leaderboard | None]) -> Dossier:
    hints, validated = venue.hints, [one for one in history if one.basis]
    asked = find_metric(hints.metric).name if hints.metric and not is_import_path(hints.metric) else None
    latest = next(reversed([one for one in validated if one.metric == asked] or validated), None)
    if latest and latest.run_id:  # the options that it was run with need not be given again
        details = venue.ledger.details(latest.run_id)
        given = details.get("given_metric", latest.metric)  # as it was given, so that the run's reading is reused
        target = hints.target or tuple(details.get("target", ()))
        hints = replace(hints, metric=hints.metric or (given if _known(given) else None), target=target)
    on_disk, task = OnDisk.of(venue, hints=hints), None
    try:
        task = on_disk.task() if latest else None
    except KagglebotError as error:
        venue.report(Note(f"The data could not be read. {error}"))
    if task and all(one.basis != task.basis for one in validated):
        venue.report(Note("No run was validated on the data, folds and metric as they are now."))
        task = None
    basis = task.basis if task else latest and latest.basis
    comparable = [one for one in validated if one.basis == basis]
    if others := {one.run_id or one.tag for one in validated if one.basis != basis}:
        venue.report(Note(f"Not compared, for having other data, folds or metric: {counted(len(others), 'run')}."))
    host_metric = on_disk.host_metric()
    return Dossier(venue, history, comparable, task, host_metric, leaderboard)


def _known(metric: str | None) -> Metric | None:
    with suppress(InputError):
        return find_metric(metric or "")
    return None
