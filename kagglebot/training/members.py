"""A member: the jobs of one recipe entry, across folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kagglebot.arrays import Array
from kagglebot.models.base import Model
from kagglebot.task.splits import REFIT
from kagglebot.training.store import JobResult


@dataclass(frozen=True)
class Member:
    name: str
    model: Model
    seed: int
    results: dict[int, JobResult]
    """By fold."""
    seconds: float
    refit_weight: float = 0
    """The part of its test predictions that comes from a refit on all rows, if it has one."""

    @property
    def device(self) -> str:
        return str(self.results[0].facts["device"])

    @property
    def folds(self) -> list[int]:
        return [fold for fold in self.results if fold != REFIT]

    @property
    def test(self) -> Array:
        bagged = np.mean([self.results[fold].test for fold in self.folds], axis=0)
        if REFIT not in self.results:
            return bagged
        return self.refit_weight * self.results[REFIT].test + (1 - self.refit_weight) * bagged


@dataclass(frozen=True)
class SharedRows:
    """The rows that every member predicted out of fold: the only ones they may be compared on."""

    folds: list[int]
    rows: Array
    stack: Array
    """Members × rows × outputs."""


def shared_rows(members: Sequence[Member], folds: Array) -> SharedRows:
    shared = sorted(set.intersection(*(set(member.folds) for member in members)))
    rows = np.concatenate([np.flatnonzero(folds == fold) for fold in shared])
    stack = np.stack([np.concatenate([member.results[fold].validation for fold in shared]) for member in members])
    return SharedRows(shared, rows, stack)
