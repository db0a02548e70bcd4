"""The ways to combine members. Each is fitted on validation rows, and returns a rule to apply to any rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from kagglebot.arrays import Array
from kagglebot.ensemble.calibration import best_power, log_chances, sharpen
from kagglebot.task.target import Target

_GREEDY_ROUNDS = 16
_MOST_RESAMPLES = 8
_STEADY_ROWS = 12_000
_FEW_MISRANKED = 5
_STACK_SPREAD = 0.1
"""How far a stacker's weight is expected to lie from an equal share."""
_TIE_BREAK = 1e-3  # small enough that probabilities never outweigh a vote


@dataclass(frozen=True, eq=False)
class Evidence:
    """Members' out-of-fold predictions of a target."""

    stack: Array
    target: Target

    @cached_property
    def powers(self) -> Array | None:
        """What calibrates each member's probabilities."""
        return np.array([best_power(one, self.target.truth) for one in self.stack]) if self.target.classifies else None

    @cached_property
    def calibrated(self) -> Array:
        if self.powers is None:
            return self.stack
        return np.stack([sharpen(member, power) for member, power in zip(self.stack, self.powers, strict=True)])

    def at(self, rows: Array) -> "Evidence":
        return Evidence(self.stack[:, rows], self.target.at(rows))


@dataclass(frozen=True)
class Vote:
    weights: Array

    def apply(self, stack: Array) -> Array:
        tally = _TIE_BREAK * self.weights[self.weights > 0].min() * stack.mean(axis=0, dtype=np.float64)
        for weight, member in zip(self.weights, stack, strict=True):
            tally[np.arange(len(member)), member.argmax(axis=1)] += weight
        return tally / tally.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Median:
    weights: Array

    def apply(self, stack: Array) -> Array:
        return np.median(stack, axis=0)


@dataclass(frozen=True)
class Average:
    weights: Array
    powers: Array | None = None
    last_power: float = 1
    """An average of calibrated members is too timid."""

    def apply(self, stack: Array) -> Array:
        if self.powers is None:
            return np.tensordot(self.weights, stack, 1)
        mean = np.sum([self.weights[i] * sharpen(stack[i], self.powers[i]) for i in self.weights.nonzero()[0]], axis=0)
        return mean if self.last_power == 1 else sharpen(mean, self.last_power)


@dataclass(frozen=True)
class Stacked:
    """A linear model on the members' numbers, or on the logs of their calibrated probabilities."""

    weights: Array
    bias: Array
    powers: Array | None

    def apply(self, stack: Array) -> Array:
        if self.powers is None:
            return np.tensordot(self.weights, stack, 1) + self.bias
        margins = sum(
            weight * power * log_chances(one)
            for weight, power, one in zip(self.weights, self.powers, stack, strict=True)
        )
        return softmax(margins + self.bias, axis=1)


Rule = Vote | Median | Average | Stacked


def majority(evidence: Evidence) -> Rule:
    """Of numbers, the median is the value that no majority would move."""
    equal = np.full(len(evidence.stack), 1 / len(evidence.stack))
    return Vote(equal) if evidence.target.classifies else Median(equal)


def weighted(evidence: Evidence) -> Rule:
    """By the log-odds of being right, or for numbers the inverse loss: best for members that err independently."""
    stack, target = evidence.stack, evidence.target
    if not target.classifies:
        weights = 1 / np.array([target.loss(member) + 1e-30 for member in stack])
        return Average(weights / weights.sum())
    right = (stack.argmax(axis=2) == target.truth).sum(axis=1)
    odds = (right + 1) / (len(target.truth) - right + 1) * (stack.shape[2] - 1)
    weights = np.log(odds).clip(0) if odds.max() > 1 else np.ones(len(stack))
    return Vote(weights / weights.sum())


def single(evidence: Evidence) -> Rule:
    """The best member alone."""
    target = evidence.target
    merits = [
        (0 if target.metric.tuned else target.gain(target.decide(one)), -target.loss(one))
        for one in evidence.calibrated
    ]
    return Average(np.eye(len(merits))[merits.index(max(merits))], evidence.powers)


def blend(evidence: Evidence) -> Rule:
    """Greedy selection with replacement."""
    members, target = evidence.calibrated, evidence.target
    count, random = len(target.truth), np.random.default_rng(0)
    # A few rows give erratic weights, which averaging over resamples of them steadies.
    resamples = min(_MOST_RESAMPLES, _STEADY_ROWS // count)
    draws = random.integers(count, size=(resamples, count)) if resamples > 3 else [np.arange(count)]
    weights = np.mean([_weights(members[:, rows], target.at(rows)) for rows in draws], axis=0)
    last_power = best_power(np.tensordot(weights, members, 1), target.truth) if target.classifies else 1
    return Average(weights, evidence.powers, last_power)


def stacker(evidence: Evidence) -> Rule:
    """Ridge or logistic regression, drawn towards the plain mean. Unlike a blend, it can give a negative weight."""
    from scipy.optimize import minimize

    target, (count, rows, outputs) = evidence.target, evidence.stack.shape
    equal = np.full(count, 1 / count)
    if evidence.powers is None:
        members = evidence.stack[:, :, 0].astype(float)
        errors = target.learned - equal @ members
        varied = members - members.mean(axis=1, keepdims=True)
        varied = varied - equal @ varied if target.by_time else varied  # so that the weights add up to 1
        ridge = np.eye(count) * (errors.var() / _STACK_SPREAD**2 + 1e-12)
        weights = equal + np.linalg.solve(varied @ varied.T + ridge, varied @ errors)
        bias = (np.median if target.metric.absolute else np.mean)(target.learned - weights @ members)
        return Stacked(weights, np.array([0 if target.by_time else bias]), None)
    logs = (log_chances(evidence.stack) * evidence.powers[:, None, None].astype(np.float32)).reshape(count, -1)
    prior, true = np.concatenate([equal, np.zeros(outputs)]), (np.arange(rows), target.truth)

    def loss(values: Array) -> tuple[float, Array]:
        chances = softmax((values[:count].astype(np.float32) @ logs).reshape(rows, outputs) + values[count:], axis=1)
        strayed, total = (values - prior) / _STACK_SPREAD**2, -np.log(chances[true] + 1e-30).sum()
        chances[true] -= 1
        slopes = np.concatenate([logs @ chances.astype(np.float32).ravel(), chances.sum(axis=0) * (not target.by_time)])
        return (total + strayed @ (values - prior) / 2) / rows, (slopes + strayed) / rows

    best = minimize(loss, prior, jac=True, method="L-BFGS-B", options={"maxiter": 40, "ftol": 1e-6}).x
    return Stacked(best[:count], best[count:], evidence.powers)


def _weights(members: Array, target: Target) -> Array:
    # Near a perfect AUC the few misranked rows would set the weights.
    by_rank = (
        target.learns_by_rank and min(map(target.loss, members)) * np.bincount(target.truth).min() > _FEW_MISRANKED
    )
    if target.classifies and not by_rank:  # log loss reads one chance a row, however many classes
        true_chances = members[:, np.arange(len(target.truth)), target.truth]
        return _greedy(true_chances, lambda chances: float(-np.log(chances + 1e-15).mean()))
    return _greedy(members, target.loss)


def _greedy(members: Array, loss: Callable[[Array], float]) -> Array:
    total, picks, losses = np.zeros_like(members[0]), [], []
    for size in range(1, (_GREEDY_ROUNDS if len(members) > 1 else 1) + 1):
        candidates = [loss((total + member) / size) for member in members]
        picks.append(int(np.argmin(candidates)))
        losses.append(min(candidates))
        total += members[picks[-1]]
    picks = picks[: int(np.argmin(losses)) + 1]
    return np.bincount(picks, minlength=len(members)) / len(picks)


COMBINERS: dict[str, Callable[[Evidence], Rule]] = {
    "single": single,
    "majority": majority,
    "weighted": weighted,
    "blend": blend,
    "stack": stacker,
}
