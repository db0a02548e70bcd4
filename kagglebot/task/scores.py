"""The arithmetic of the metrics, truth first. Blending calls these thousands of times, which scikit-learn's input
checks would dominate; the tests compare the two."""

import numpy as np

from kagglebot.arrays import Array


def accuracy(truth: Array, labels: Array) -> float:
    return float((truth == labels).mean())


def balanced_accuracy(truth: Array, labels: Array) -> float:
    right, actual, _ = _tallies(truth, labels)
    return float((right[actual > 0] / actual[actual > 0]).mean())


def f1(truth: Array, labels: Array) -> float:
    right, actual, predicted = _tallies(truth, labels)
    return float(2 * right[1] / max(actual[1] + predicted[1], 1))


def macro_f1(truth: Array, labels: Array) -> float:
    right, actual, predicted = _tallies(truth, labels)
    seen = actual + predicted > 0
    return float((2 * right[seen] / (actual + predicted)[seen]).mean())


def weighted_f1(truth: Array, labels: Array) -> float:
    right, actual, predicted = _tallies(truth, labels)
    return float(np.average(2 * right / (actual + predicted).clip(1), weights=actual))


def mcc(truth: Array, labels: Array) -> float:
    right, actual, predicted = (tally / len(truth) for tally in _tallies(truth, labels))
    spread = (1 - actual @ actual) * (1 - predicted @ predicted)
    return float((right.sum() - actual @ predicted) / np.sqrt(spread)) if spread > 1e-15 else 0.0


def qwk(truth: Array, grades: Array) -> float:
    by_chance = truth.var() + grades.var() + (truth.mean() - grades.mean()) ** 2
    return float(1 - mse(truth, grades) / by_chance) if by_chance else 0.0


def auc(truth: Array, chances: Array) -> float:
    """With over two classes, the mean of each class against the rest."""
    areas = []
    for label in [1] if chances.shape[1] == 2 else range(chances.shape[1]):
        hits, misses = np.sort(chances[truth == label, label]), np.sort(chances[truth != label, label])
        if len(hits) and len(misses):
            beaten = np.searchsorted(misses, hits, "left") + np.searchsorted(misses, hits, "right")
            areas.append(beaten.mean() / (2 * len(misses)))
    return float(np.mean(areas)) if areas else 0.5


def gini(truth: Array, chances: Array) -> float:
    return 2 * auc(truth, chances) - 1


def log_loss(truth: Array, chances: Array) -> float:
    return float(-np.log(chances[np.arange(len(truth)), truth].clip(1e-15)).mean())


def mean_average_precision(truth: Array, rankings: Array) -> float:
    return float(((rankings == truth[:, None]) / np.arange(1, rankings.shape[1] + 1)).max(axis=1).mean())


def mse(truth: Array, numbers: Array) -> float:
    return float(np.square(truth - numbers).mean())


def rmse(truth: Array, numbers: Array) -> float:
    return mse(truth, numbers) ** 0.5


def rmsle(truth: Array, numbers: Array) -> float:
    return rmse(np.log1p(truth), np.log1p(numbers.clip(0)))


def mae(truth: Array, numbers: Array) -> float:
    return float(np.abs(truth - numbers).mean())


def medae(truth: Array, numbers: Array) -> float:
    return float(np.median(np.abs(truth - numbers)))


def mape(truth: Array, numbers: Array) -> float:
    return float((np.abs(truth - numbers) / np.abs(truth).clip(np.finfo(float).eps)).mean())


def smape(truth: Array, numbers: Array) -> float:
    return float(200 * (np.abs(truth - numbers) / (np.abs(truth) + np.abs(numbers)).clip(1e-15)).mean())


def r2(truth: Array, numbers: Array) -> float:
    return 1 - mse(truth, numbers) / float(truth.var()) if truth.var() else 0.0


def _tallies(truth: Array, labels: Array) -> tuple[Array, Array, Array]:
    """For each class, how many rows are right, have it, and are said to."""
    count = max(truth.max(), labels.max(), 1) + 1
    right, actual, predicted = (np.bincount(rows, minlength=count) for rows in (truth[truth == labels], truth, labels))
    return right, actual, predicted
