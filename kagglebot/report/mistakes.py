"""Where is it wrong? From out-of-fold answers and training labels alone."""

from dataclasses import dataclass

import numpy as np

from kagglebot.arrays import Array, some_of
from kagglebot.ensemble.scorecard import Scorecard
from kagglebot.report import charts
from kagglebot.report.dossier import Dossier
from kagglebot.report.examples import Example, examples
from kagglebot.report.members import Recorded, members_of
from kagglebot.report.section import Section, amount, counted, named, share
from kagglebot.task.metrics import Needs
from kagglebot.task.target import Target
from kagglebot.task.task import Task
from kagglebot.training.members import shared_rows

_MOST_CLASSES = 12
_MOST_MATRICES = 8
_MOST_RESIDUALS = 2
_MOST_POINTS = 2000
_MOST_CONSULTED = 8


@dataclass(frozen=True)
class Confusion:
    classes: list[str]
    """All of them, or those in the commonest mistakes."""
    counts: Array
    """True classes by given ones."""
    totals: Array
    hidden: int
    rule: str
    """How predictions were made into one class."""

    @property
    def worst(self) -> int:
        """The count of the commonest mistake."""
        return int((self.counts - np.diag(self.counts.diagonal())).max())


@dataclass(frozen=True)
class Residuals:
    scatter: str
    histogram: str


@dataclass(frozen=True)
class Panel:
    """One target's mistakes."""

    target: str
    score: float
    confusion: Confusion | None
    residuals: Residuals | None


@dataclass(frozen=True, kw_only=True)
class Mistakes(Section):
    panels: list[Panel]
    examples: list[Example]
    by_confidence: bool


def mistakes(dossier: Dossier) -> Section:
    run, task = dossier.featured, dossier.task
    if not (run and task):
        return Section("It cannot be shown without a run and the data that it was validated on.")
    if not (card := dossier.scorecard(run)):
        return Section("It cannot be shown: no run's validation predictions are kept. The next run keeps its own.")
    targets = [one.at(card.rows) for one in task.targets]
    gains = [target.gain(answers) for target, answers in zip(targets, card.answers, strict=True)]
    order = np.argsort(gains, kind="stable")[: _MOST_MATRICES if targets[0].classes else _MOST_RESIDUALS].tolist()
    target, answers, chances = targets[order[0]], card.answers[order[0]], None
    if target.classes:
        given = _labels(target, answers)[0]
        answer, chances = _about_classes(target, given), _true_chances(task, card, order[0], members_of(dossier, run))
        badness = np.abs(given - target.truth) if chances is None and not target.classifies else np.ones(len(given))
        badness = (badness if chances is None else 2 - chances) * (given != target.truth)
    else:
        given, badness = answers, np.abs(_errors(target, answers))
        answer = _about_numbers(target, answers)
    remarks = [f"These are {named(run)}'s answers for {len(card.rows):,} training rows that its models had not seen."]
    if dossier.details(run).get("audit_rows"):
        remarks[0] += " The other validation rows steered the search, and would flatter."
    if len(targets) > 1:
        answer = f"Of {len(targets)} targets, {target.name} scores worst: {answer[0].lower()}{answer[1:]}"
        remarks += [f"The {len(order)} targets that score worst are shown."] * (len(order) < len(targets))
    return Mistakes(
        answer,
        remarks=remarks,
        panels=[_panel(targets[place], card.answers[place]) for place in order],
        examples=examples(task, target, card.rows, given, badness, chances),
        by_confidence=chances is not None,
    )


def _panel(target: Target, answers: Array) -> Panel:
    if target.classes:
        return Panel(target.name, target.score(answers), _confusion(target, *_labels(target, answers)), None)
    errors, some = _errors(target, answers), some_of(np.arange(len(answers)), _MOST_POINTS)
    in_logs = target.log_offset is not None
    truth, given = target.truth[some], answers[some]
    log_axes = in_logs and truth.min() > 0
    given = given.clip(truth.min() / 2) if log_axes else given
    scatter = charts.against(truth, given, ("true value", "predicted"), log=log_axes)
    x_label = "log of predicted ÷ true" if in_logs else "predicted less true"
    low, high = charts.usual_range(errors)
    histogram = charts.histogram(errors, (min(low, 0), max(high, 0)), 0, "exact", x_label)
    return Panel(target.name, target.score(answers), None, Residuals(scatter, histogram))


def _labels(target: Target, answers: Array) -> tuple[Array, str]:
    if target.metric.needs is Needs.RANKING:
        return answers[:, 0], "The first label of each answer is counted."
    if target.metric.needs is not Needs.CHANCES:
        return answers, ""
    if target.outputs > 2:
        return answers.argmax(axis=1), "The likeliest class is counted."
    # Cut at a half, a rare class would never be predicted, however well it is ranked.
    flagged = np.argsort(-answers[:, 1], kind="stable").argsort() < target.truth.sum()
    return flagged.astype(
        np.int64
    ), "As many rows are called positive as truly are: those with the highest probability."


def _mix_ups(target: Target, given: Array) -> list[tuple[int, int, int]]:
    """The true class, the given one and the number of rows, for each kind of mistake. The commonest is first."""
    size = len(target.classes)
    codes, counts = np.unique((target.truth * size + given)[given != target.truth], return_counts=True)
    return [(*divmod(int(codes[at]), size), int(counts[at])) for at in np.argsort(-counts, kind="stable")]


def _confusion(target: Target, given: Array, rule: str) -> Confusion:
    size = len(target.classes)
    involved = dict.fromkeys(label for mix_up in _mix_ups(target, given) for label in mix_up[:2])
    shown = np.arange(size) if size <= _MOST_CLASSES else np.sort([*involved][:_MOST_CLASSES] or range(_MOST_CLASSES))
    counts = np.array([np.bincount(given[target.truth == label], minlength=size)[shown] for label in shown])
    totals = np.bincount(target.truth, minlength=size)[shown]
    return Confusion([target.classes[label] for label in shown], counts, totals, size - len(shown), rule)


def _about_classes(target: Target, given: Array) -> str:
    if not (mix_ups := _mix_ups(target, given)):
        return f"It gets all {len(given):,} validation rows right."
    if target.metric.needs is Needs.CHANCES and target.outputs == 2:  # its two mistakes are equally common by design
        return (
            f"Of the {int(given.sum()):,} rows that it ranks likeliest to be “{target.classes[1]}”, "
            f"{share(1 - target.truth[given == 1].mean())} are not, against {share(1 - target.truth.mean())} by chance."
        )
    wrong, (true, said, count) = int((given != target.truth).sum()), mix_ups[0]
    subject = "Its first guess" if target.metric.needs is Needs.RANKING else "It"
    total = f"{subject} is wrong on {wrong:,} of {len(given):,} rows ({share(wrong / len(given))})"
    if count == 1:
        return f"{total}, and makes no mistake twice."
    return (
        f"{total}, most often taking “{target.classes[true]}” for “{target.classes[said]}” ({counted(count, 'row')})."
    )


def _errors(target: Target, answers: Array) -> Array:
    """As the metric sees them."""
    if target.log_offset is None:
        return answers - target.truth
    return np.log((answers + target.log_offset).clip(1e-12)) - target.learned


def _about_numbers(target: Target, answers: Array) -> str:
    sizes = np.sort(np.abs(_errors(target, answers)))
    losses, worst = sizes if target.metric.absolute else sizes**2, max(len(sizes) // 20, 1)
    if not losses.any():
        return f"It gets all {len(sizes):,} validation rows right."
    typical = float(np.median(sizes))
    miss = amount(typical) if target.log_offset is None else share(np.expm1(typical))
    return (
        f"The typical miss is {miss}, and the worst 5% of rows make {share(losses[-worst:].sum() / losses.sum())} "
        f"of the {'absolute' if target.metric.absolute else 'squared'} error."
    )


def _true_chances(task: Task, card: Scorecard, place: int, members: list[Recorded]) -> Array | None:
    """The probability that each row's true class was given: by the ensemble if that was kept, or by its members."""
    target = task.targets[place]
    truth = target.truth[card.rows]
    if target.metric.needs is Needs.CHANCES:
        return card.answers[place][np.arange(len(truth)), truth]
    if len(card.log_losses) and len(task.targets) == 1:
        return np.exp(-card.log_losses)
    consulted = [(one.stored, one.weight) for one in members[:_MOST_CONSULTED] if one.weight > 0 and one.stored]
    if not (consulted and target.classifies):
        return None
    shared, chances = shared_rows([member for member, _ in consulted], task), np.full(len(target.truth), np.nan)
    own = shared.evidence[place].stack[:, np.arange(len(shared.rows)), target.truth[shared.rows]]
    chances[shared.rows] = np.average(own, axis=0, weights=[weight for _, weight in consulted])
    return None if np.isnan(chances[card.rows]).any() else chances[card.rows]
