"""Choosing a combiner, and scoring it on rows that had no say in the choice or in its weights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kagglebot.arrays import Array
from kagglebot.ensemble.combiners import COMBINERS, Combiner, Rule
from kagglebot.task.metrics import Metric, log_loss

_PARTS = 4
_RESAMPLES = 30


@dataclass(frozen=True)
class Combination:
    rule: Rule
    score: float
    noise: float
    """The standard error of `score`."""
    candidates: dict[str, float]
    """Every combiner's cross-fitted score."""


def combine(stack: Array, truth: Array, metric: Metric, name: str) -> Combination:
    """Fit the named combiner, or with "auto" the best one, to members' out-of-fold predictions."""
    held_out = _cross_fit_all(stack, truth, metric)
    if name == "auto":
        chosen = _best(held_out, truth, metric)
        # The winner's own score is flattered by its having won, so the choice is cross-fitted as well.
        predictions = cross_fit(_auto, stack, truth, metric)
    else:
        chosen, predictions = name, held_out[name]
    return Combination(
        rule=COMBINERS[chosen](stack, truth, metric),
        score=metric.score(truth, predictions),
        noise=_standard_error(lambda rows: metric.score(truth[rows], predictions[rows]), len(truth)),
        candidates={candidate: metric.score(truth, held_out[candidate]) for candidate in held_out},
    )


def cross_fit(combiner: Combiner, stack: Array, truth: Array, metric: Metric) -> Array:
    """Each row's prediction by a rule that was fitted without it."""
    part_of = np.random.default_rng(0).permutation(len(truth)) % _PARTS
    predictions = np.empty(stack.shape[1:])
    for part in np.unique(part_of):
        held = part_of == part
        predictions[held] = combiner(stack[:, ~held], truth[~held], metric).apply(stack[:, held])
    return predictions


def _cross_fit_all(stack: Array, truth: Array, metric: Metric) -> dict[str, Array]:
    return {name: cross_fit(combiner, stack, truth, metric) for name, combiner in COMBINERS.items()}


def _auto(stack: Array, truth: Array, metric: Metric) -> Rule:
    return COMBINERS[_best(_cross_fit_all(stack, truth, metric), truth, metric)](stack, truth, metric)


def _best(held_out: dict[str, Array], truth: Array, metric: Metric) -> str:
    """The best by the metric. Scores within one paired standard error of it tie, and log loss breaks the tie."""
    leader = max(held_out.values(), key=lambda predictions: metric.gain(truth, predictions))

    def ties(predictions: Array) -> bool:
        def deficit(rows: Array) -> float:
            return metric.gain(truth[rows], leader[rows]) - metric.gain(truth[rows], predictions[rows])

        return predictions is leader or deficit(np.arange(len(truth))) <= _standard_error(deficit, len(truth))

    tied = [name for name, predictions in held_out.items() if ties(predictions)]
    return min(tied, key=lambda name: log_loss(truth, held_out[name]))


def _standard_error(statistic: Callable[[Array], float], count: int) -> float:
    random = np.random.default_rng(0)
    return float(np.std([statistic(random.integers(count, size=count)) for _ in range(_RESAMPLES)], ddof=1))
