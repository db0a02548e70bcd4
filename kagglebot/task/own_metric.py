"""A metric of the user's: a function that `kagglebot.metric` has marked."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kagglebot import own_code
from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.task.metrics import Metric, Needs
from kagglebot.task.target import Target

_NEEDS = {"labels": Needs.LABEL, "probabilities": Needs.CHANCES, "numbers": Needs.NUMBER}


def load_metric(path: str, root: Path) -> Metric:
    """Its name holds its fingerprint, so scores from before an edit are not compared with those after."""
    fingerprint, function = own_code.load(path, root), own_code.loaded(path)
    if getattr(function, "needs", None) not in _NEEDS:
        raise InputError(f"Mark {path} with @kagglebot.metric. Its `needs` is one of {', '.join(_NEEDS)}.")
    needs, name = _NEEDS[function.needs], f"{own_code.short_name(path)}-{fingerprint[:6]}"
    return Metric(name, function.greater_is_better, needs, function, tuned=needs is Needs.LABEL, own=function)


def in_its_own_terms(target: Target) -> Target:
    """The function is given labels as train has them, and is tried before any training."""
    if target.metric.own is None:
        return target
    compare, random = _with_labels(target.metric, target.metric.own, target.classes), np.random.default_rng(0)
    rows = len(target.truth)
    guesses = (
        random.dirichlet(np.ones(target.outputs), rows)
        if target.classifies
        else random.permutation(target.learned)[:, None]
    )
    if not math.isfinite(chance := compare(target.truth, target.decide(guesses))):
        raise InputError(f"The metric {target.metric.name} gives {chance} for guessed answers, and must give a number.")

    def finite(truth: Array, answers: Array) -> float:
        """Answers that it cannot score, such as one label for all rows, are as good as guesses."""
        return score if math.isfinite(score := compare(truth, answers)) else chance

    return replace(target, metric=replace(target.metric, compare=finite))


def _with_labels(
    metric: Metric, function: Callable[..., float], classes: Sequence[str]
) -> Callable[[Array, Array], float]:
    whole = all(label.removeprefix("-").isdecimal() and str(int(label)) == label for label in classes)
    labels = np.array([*map(int, classes), -(2**31)] if whole else [*classes, ""])  # the last is any that train lacks

    def compare(truth: Array, answers: Array) -> float:
        if metric.needs is Needs.LABEL:
            answers = labels.take(answers, mode="clip")
        elif len(classes) == 2:
            answers = answers[:, 1]
        try:
            return float(function(labels.take(truth, mode="clip") if classes else truth.copy(), answers.copy()))
        except Exception as error:
            raise InputError(f"The metric {metric.name} failed: {type(error).__name__}: {error}") from error

    return compare
