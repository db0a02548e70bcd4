"""The ways to combine members. Each is fitted on validation rows, and returns a rule to apply to any rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kagglebot.arrays import Array
from kagglebot.ensemble.calibration import best_power, sharpen
from kagglebot.task.metrics import Metric, log_loss

_GREEDY_ROUNDS = 25
_TIE_BREAK = 1e-3  # small enough that probabilities never outweigh a vote


@dataclass(frozen=True)
class Vote:
    name: str
    weights: Array

    def apply(self, stack: Array) -> Array:
        tally = _TIE_BREAK * self.weights[self.weights > 0].min() * stack.mean(axis=0, dtype=np.float64)
        for weight, member in zip(self.weights, stack, strict=True):
            tally[np.arange(len(member)), member.argmax(axis=1)] += weight
        return tally / tally.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Average:
    name: str
    weights: Array
    powers: Array

    def apply(self, stack: Array) -> Array:
        return np.sum([self.weights[i] * sharpen(stack[i], self.powers[i]) for i in self.weights.nonzero()[0]], axis=0)


Rule = Vote | Average
Combiner = Callable[[Array, Array, Metric], Rule]
"""From a stack, its rows' truth and the metric."""


def majority(stack: Array, truth: Array, metric: Metric) -> Rule:
    return Vote("majority", np.full(len(stack), 1 / len(stack)))


def weighted(stack: Array, truth: Array, metric: Metric) -> Rule:
    """Weights are the log-odds of being right, which is best for voters that err independently."""
    right = (stack.argmax(axis=2) == truth).sum(axis=1)
    odds = (right + 1) / (len(truth) - right + 1) * (stack.shape[2] - 1)
    weights = np.log(odds).clip(0) if odds.max() > 1 else np.ones(len(stack))
    return Vote("weighted", weights / weights.sum())


def single(stack: Array, truth: Array, metric: Metric) -> Rule:
    """The best member alone."""
    best = max(range(len(stack)), key=lambda i: (metric.gain(truth, stack[i]), -log_loss(truth, stack[i])))
    powers = np.ones(len(stack))
    powers[best] = best_power(stack[best], truth)
    return Average("single", np.eye(len(stack))[best], powers)


def blend(stack: Array, truth: Array, metric: Metric) -> Rule:
    """Greedy selection with replacement. It follows log loss: accuracy turns on too few rows to set weights by."""
    powers = np.array([best_power(member, truth) for member in stack])
    rows = np.arange(len(truth))
    chances = np.stack([sharpen(member, power)[rows, truth] for member, power in zip(stack, powers, strict=True)])
    total, picks, losses = np.zeros(len(truth), np.float32), [], []
    for size in range(1, _GREEDY_ROUNDS + 1):
        candidates = -np.log(((total + chances) / size).clip(1e-15)).mean(axis=1)
        picks.append(int(candidates.argmin()))
        losses.append(candidates.min())
        total += chances[picks[-1]]
    picks = picks[: int(np.argmin(losses)) + 1]
    return Average("blend", np.bincount(picks, minlength=len(stack)) / len(picks), powers)


COMBINERS: dict[str, Combiner] = {"single": single, "majority": majority, "weighted": weighted, "blend": blend}
