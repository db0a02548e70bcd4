"""Metrics: objects that know their direction, and what to make of a model's predictions."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kagglebot.arrays import Array
from kagglebot.errors import InputError


@dataclass(frozen=True)
class Metric:
    name: str
    greater_is_better: bool
    decide: Callable[[Array], Array]
    """From predictions (rows × outputs) to what a submission holds."""
    compare: Callable[[Array, Array], float]
    """Scores those decisions, given the truth first."""

    def score(self, truth: Array, predictions: Array) -> float:
        return self.compare(truth, self.decide(predictions))

    def gain(self, truth: Array, predictions: Array) -> float:
        """The score, signed so that more is better."""
        return self.score(truth, predictions) * (1 if self.greater_is_better else -1)


def most_likely(probabilities: Array) -> Array:
    return probabilities.argmax(axis=1)


def log_loss(truth: Array, probabilities: Array) -> float:
    return float(-np.log(probabilities[np.arange(len(truth)), truth].clip(1e-15)).mean())


def share_right(truth: Array, labels: Array) -> float:
    return float((truth == labels).mean())


ACCURACY = Metric("accuracy", True, most_likely, share_right)


def find_metric(name: str | None) -> Metric:
    """By Kaggle's display name or ours. With none, the usual one."""
    if name is None or re.fullmatch(
        r"(categorization|classification)?accuracy(score)?", re.sub(r"\W", "", name.lower())
    ):
        return ACCURACY
    raise InputError(f"The competition is scored by {name!r}, and kagglebot only optimises accuracy.")
