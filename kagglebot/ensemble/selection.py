"""Choosing a combiner, and scoring it on rows that had no say in the choice, its weights or its thresholds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kagglebot.arrays import Array, some_of
from kagglebot.ensemble.combiners import COMBINERS, Evidence, Rule, blend
from kagglebot.ensemble.held_out import HeldOut
from kagglebot.task.target import Adjustment, Target

_PARTS = 4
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
    held_out: HeldOut
    trusted: Array
    """The rows on which `held_out` is not flattered."""

    @property
    def weights(self) -> Array:
        return np.mean([decider.rule.weights for decider in self.deciders], axis=0)


@dataclass(frozen=True)
class Audit:
    """For members that a search chose: the rows that it never saw, and the members that it had no say in."""

    rows: Array
    planned: slice


def combine(evidence: Sequence[Evidence], name: str, audit: Audit | None = None) -> Combination:
    """Fit the named combiner, or with "auto" the best one. There is evidence for each target, on the same rows."""
    rows, metric = np.arange(len(evidence[0].target.truth)), evidence[0].target.metric
    chosen, reported, held_out = _choose(evidence, name)
    if audit:
        # Only audit rows can tell what the search gained. The planned members' score on all rows says how much
        # easier or harder those rows happen to be, which takes most of their noise away.
        _, planned, _ = _choose([Evidence(one.stack[audit.planned], one.target) for one in evidence], name)
        trusted, offset = audit.rows, planned.gain(rows) - planned.gain(audit.rows)
        noise = math.hypot(planned.noise(rows), reported.noise(audit.rows, planned))
    else:
        trusted, offset, noise = rows, 0.0, reported.noise(rows)

    def score(one: HeldOut) -> float:
        perfect = math.inf if metric.own else float(metric.greater_is_better)
        return metric.sign * min(one.gain(trusted) + offset, perfect) + 0.0

    return Combination(
        name=chosen,
        deciders=[_decider(chosen, _some(one, rows)) for one in evidence],
        score=score(reported),
        noise=noise,
        candidates={candidate: score(own) for candidate, own in held_out.items()},
        held_out=replace(reported, predictions=held_out[chosen].predictions),
        trusted=trusted,
    )


def blend_weights(evidence: Sequence[Evidence]) -> Array:
    rows = np.arange(len(evidence[0].target.truth))
    return np.mean([blend(_some(one, rows)).weights for one in evidence], axis=0)


def member_score(evidence: Sequence[Evidence], member: int) -> float:
    """As it stands, with no calibration or threshold."""
    return float(np.mean([one.target.score(one.target.decide(one.stack[member])) for one in evidence]))


def _some(evidence: Evidence, rows: Array) -> Evidence:
    most = min(_ROWS_FITTED, max(2000, _CELLS_FITTED // evidence.target.outputs))
    return evidence.at(some_of(rows, most))


def _decider(name: str, evidence: Evidence) -> Decider:
    rule, target = COMBINERS[name](evidence), evidence.target
    return Decider(target, rule, target.adjust(rule.apply(evidence.stack)) if target.metric.tuned else Adjustment())


def _choose(evidence: Sequence[Evidence], name: str) -> tuple[str, HeldOut, dict[str, HeldOut]]:
    """The combiner, the answers to report for it, and every combiner's."""
    rows = np.arange(len(evidence[0].target.truth))
    groups, random = evidence[0].target.groups, np.random.default_rng(0)
    units = rows if groups is None or not np.ptp(groups) else np.unique(groups, return_inverse=True)[1]
    part_of = random.permutation(units.max() + 1)[units] % _PARTS
    parts = [part_of == part for part in np.unique(part_of)]
    held_out = _cross_fit(evidence, parts)
    if name != "auto":
        return name, held_out[name], held_out
    # Free weights fit the validated periods in ways that cross-fitting within those periods cannot expose.
    open_to = {name: own for name, own in held_out.items() if not (name == "stack" and evidence[0].target.by_time)}
    # The winner's own score is flattered by its having won, so the choice is cross-fitted as well.
    reported = _spliced([held_out[_best(open_to, rows[~part])] for part in parts], parts)
    return _best(open_to, rows), reported, held_out


def _cross_fit(evidence: Sequence[Evidence], parts: list[Array]) -> dict[str, HeldOut]:
    held_out = {name: HeldOut([one.target for one in evidence], [], []) for name in COMBINERS}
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


def _spliced(sources: list[HeldOut], parts: list[Array]) -> HeldOut:
    """Each part's answers from its own source."""
    answers = [own.copy() for own in sources[0].answers]
    for source, part in zip(sources, parts, strict=True):
        for spliced, own in zip(answers, source.answers, strict=True):
            spliced[part] = own[part]
    return HeldOut(sources[0].targets, answers, [])


def _best(held_out: dict[str, HeldOut], rows: Array) -> str:
    """The best by the metric. Within two paired standard errors is a tie, which the blend or the least loss wins."""
    gains = {name: own.gain(rows) for name, own in held_out.items()}
    leader = max(gains, key=gains.__getitem__)
    for name in sorted(held_out, key=lambda name: (name != "blend", held_out[name].loss(rows))):
        if name == leader:
            break
        if gains[leader] - gains[name] <= 2 * held_out[leader].noise(rows, held_out[name]):
            return name
    return leader
