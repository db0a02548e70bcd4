"""Two members or runs, fold by fold, on the rows that both predicted."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kagglebot.ensemble.scorecard import Scorecard
from kagglebot.errors import InputError
from kagglebot.exchange.importing import imported_members
from kagglebot.ledger.records import Entry
from kagglebot.submitting.kept import Kept
from kagglebot.task.findings import listed
from kagglebot.task.task import Task
from kagglebot.training.members import Member, shared_rows
from kagglebot.training.shelf import Shelf
from kagglebot.venue import Venue


@dataclass(frozen=True)
class Line:
    fold: int | None
    """None for all folds together."""
    rows: int
    a: float
    b: float
    difference: float
    """B's score less A's."""
    noise: float
    """The standard error of that paired difference."""


@dataclass(frozen=True)
class Comparison:
    metric: str
    a: str
    b: str
    folds: list[Line]
    overall: Line
    better: str | None
    """The one that leads by over two standard errors, if either does."""


def compare(venue: Venue, task: Task, a: str, b: str) -> Comparison:
    first, second = (_scorecard(venue, task, name) for name in (a, b))
    rows, sign = np.intersect1d(first.rows, second.rows), task.metric.sign
    if len(rows) < 2:
        raise InputError(f"{a} and {b} were validated on different rows.")

    def line(fold: int | None) -> Line:
        own = rows if fold is None else rows[task.split.folds[rows] == fold]
        lead = second.lead(first, task.targets, own)
        return Line(fold, len(own), sign * lead.rival, sign * (lead.rival + lead.gain), sign * lead.gain, lead.noise)

    overall = line(None)
    gain = sign * overall.difference
    better = (b if gain > 0 else a) if abs(gain) > 2 * overall.noise + 1e-12 else None
    return Comparison(
        task.metric.name, a, b, [line(int(one)) for one in np.unique(task.split.folds[rows])], overall, better
    )


def _scorecard(venue: Venue, task: Task, text: str) -> Scorecard:
    key, workspace = venue.competition.key, venue.workspace
    shelf, imported = Shelf(workspace.runs(key)), imported_members(task, Shelf(workspace.imported(key)))[0]
    if member := next((one for one in imported if one.name == text), None) or _stored(shelf, task, text):
        shared = shared_rows([member], task)
        trusted = task.split.audit[shared.rows] if member.card.lineage.number else slice(None)
        return Scorecard(
            shared.rows[trusted], [one.target.decide(one.stack[0])[trusted] for one in shared.evidence], np.zeros(0)
        )
    if run := next((entry for entry in reversed(venue.ledger.history(key)) if _names(entry, text)), None):
        if run.basis != task.basis:
            raise InputError(f"Run {text} had other data, folds or another metric ({run.metric}).")
        if scorecard := Kept(workspace.kept(key)).scorecard(run):
            return scorecard
        raise InputError(f"The predictions of run {text} are gone. Only those of sent and recent runs are kept.")
    names = {card.name for card in shelf.cards() if card.basis == task.basis} | {one.name for one in imported}
    known = listed(sorted(names, key=lambda name: ("#" in name, name))) or "none yet, for this data and metric"
    raise InputError(f"{text!r} is not a member, nor a run's number or file in the ledger. The members are {known}.")


def _stored(shelf: Shelf, task: Task, text: str) -> Member | None:
    """NAME is the latest of that name, NAME~1 the one before it, and NAME@ID the one that a run showed so."""
    parts = re.fullmatch(r"(.*?)(?:@([0-9a-f]+))?(?:~(\d+))?", text, re.DOTALL)
    assert parts
    cards = [card for card in shelf.cards() if (card.basis, card.name) == (task.basis, parts[1])]
    cards = sorted((card for card in cards if card.id.startswith(parts[2] or "")), key=lambda card: -card.trained_at)
    return next((shelf.member(card) for card in cards[int(parts[3] or 0) :]), None)


def _names(entry: Entry, text: str) -> bool:
    return entry.run_id is not None and (text == str(entry.run_id) or Path(text).name == Path(entry.file).name)
