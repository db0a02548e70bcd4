"""Choosing a combiner, and scoring it on rows that had no say in the choice, its weights or its thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kagglebot.arrays import Array, some_of
from kagglebot.ensemble.combiners import COMBINERS, Evidence, Rule
from kagglebot.task.target import Adjustment, Target

_PARTS = 4
_RESAMPLES = 30
_ROWS_RESAMPLED = 4000
_ROWS_FITTED = 30_000
_CELLS_FITTED = 500_000
"""A few weights and a threshold gain nothing from more rows than these."""


@dataclass(frozen=True)
class Decider:
    """From members' predictions of one target to its answers."""

    target: Target
    rule: Rule
    adjustment: Adjustment

    def answers(self, stack: Array) -> Array:
        return self.target.decide(self.rule.apply(stack), self.adjustment)


@dataclass(frozen=True)
class Combination:
    name: str
    deciders: list[Decider]
    score: float
    noise: float
    """The standard error of `score`."""
    candidates: dict[str, float]
    """Every combiner's cross-fitted score."""

    @property
    def weights(self) -> Array:
        return np.mean([decider.rule.weights for decider in self.deciders], axis=0)


@dataclass(frozen=True)
class _HeldOut:
    """For each target, every row's prediction and answer by a decider that was fitted without it."""

    targets: list[Target]
    predictions: list[Array]
    answers: list[Array]

    def gain(self, rows: Array) -> float:
        return float(
            np.mean([one.at(rows).gain(own[rows]) for one, own in zip(self.targets, self.answers, strict=True)])
        )

    def loss(self, rows: Array) -> float:
        return sum(one.at(rows).loss(own[rows]) for one, own in zip(self.targets, self.predictions, strict=True))

    def resampled(self, rows: Array) -> Array:
        """Gains whose spread is the standard error of the gain on `rows`. The draws are the same at every call."""
        count = min(len(rows), _ROWS_RESAMPLED)
        draws = np.random.default_rng(0).choice(rows, (_RESAMPLES, count))
        return np.array([self.gain(draw) for draw in draws]) * (count / len(rows)) ** 0.5


def combine(evidence: Sequence[Evidence], name: str) -> Combination:
    """Fit the named combiner, or with "auto" the best one. There is evidence for each target, on the same rows."""
    rows, sign = np.arange(len(evidence[0].target.truth)), evidence[0].target.metric.sign
    part_of = np.random.default_rng(0).permutation(len(rows)) % _PARTS
    parts = [part_of == part for part in np.unique(part_of)]
    held_out = _cross_fit(evidence, parts)
    if name == "auto":
        chosen = _best(held_out, rows)
        # The winner's own score is flattered by its having won, so the choice is cross-fitted as well.
        reported = _spliced([held_out[_best(held_out, rows[~part])] for part in parts], parts)
    else:
        chosen, reported = name, held_out[name]
    return Combination(
        name=chosen,
        deciders=[_decider(chosen, _some(one, rows)) for one in evidence],
        score=sign * reported.gain(rows),
        noise=float(reported.resampled(rows).std(ddof=1)),
        candidates={candidate: sign * own.gain(rows) for candidate, own in held_out.items()},
    )


def member_score(evidence: Sequence[Evidence], member: int) -> float:
    """As it stands, with no calibration or threshold."""
    return float(np.mean([one.target.score(one.target.decide(one.stack[member])) for one in evidence]))


def _some(evidence: Evidence, rows: Array) -> Evidence:
    most = min(_ROWS_FITTED, max(2000, _CELLS_FITTED // evidence.target.outputs))
    return evidence.at(some_of(rows, most))


def _decider(name: str, evidence: Evidence) -> Decider:
    rule, target = COMBINERS[name](evidence), evidence.target
    return Decider(target, rule, target.adjust(rule.apply(evidence.stack)) if target.metric.tuned else Adjustment())


def _cross_fit(evidence: Sequence[Evidence], parts: list[Array]) -> dict[str, _HeldOut]:
    held_out = {name: _HeldOut([one.target for one in evidence], [], []) for name in COMBINERS}
    back = np.argsort(np.concatenate([np.flatnonzero(part) for part in parts]))
    for one in evidence:
        splits = [(_some(one, np.flatnonzero(~part)), one.stack[:, part]) for part in parts]
        for name, own in held_out.items():
            predictions, answers = [], []
            for others, stack in splits:
                decider = _decider(name, others)
                predictions.append(decider.rule.apply(stack))
                answers.append(one.target.decide(predictions[-1], decider.adjustment))
            own.predictions.append(np.concatenate(predictions)[back])
            own.answers.append(np.concatenate(answers)[back])
    return held_out


def _spliced(sources: list[_HeldOut], parts: list[Array]) -> _HeldOut:
    """Each part's answers from its own source."""
    answers = [own.copy() for own in sources[0].answers]
    for source, part in zip(sources, parts, strict=True):
        for spliced, own in zip(answers, source.answers, strict=True):
            spliced[part] = own[part]
    return _HeldOut(sources[0].targets, [], answers)


def _best(held_out: dict[str, _HeldOut], rows: Array) -> str:
    """The best by the metric. Within two paired standard errors is a tie, which the blend or the least loss wins."""
    gains = {name: own.gain(rows) for name, own in held_out.items()}
    leader = max(gains, key=gains.__getitem__)
    for name in sorted(held_out, key=lambda name: (name != "blend", held_out[name].loss(rows))):
        if name == leader:
            break
        noise = (held_out[leader].resampled(rows) - held_out[name].resampled(rows)).std(ddof=1)
        if gains[leader] - gains[name] <= 2 * noise:
            return name
    return leader
