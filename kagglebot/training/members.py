"""A member: the jobs of one recipe entry, across folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kagglebot.arrays import Array
from kagglebot.models.base import Model
from kagglebot.training.store import JobResult


@dataclass(frozen=True)
class Member:
    name: str
    model: Model
    seed: int
    results: dict[int, JobResult]
    """By fold."""
    seconds: float

    @property
    def device(self) -> str:
        return str(self.results[0].facts["device"])

    @property
    def test(self) -> Array:
        return np.mean([result.test for result in self.results.values()], axis=0)


@dataclass(frozen=True)
class SharedRows:
    """The rows that every member predicted out of fold: the only ones they may be compared on."""

    folds: list[int]
    rows: Array
    stack: Array
    """Members × rows × outputs."""


def shared_rows(members: Sequence[Member], folds: Array) -> SharedRows:
    shared = sorted(set.intersection(*(set(member.results) for member in members)))
    rows = np.concatenate([np.flatnonzero(folds == fold) for fold in shared])
    stack = np.stack([np.concatenate([member.results[fold].validation for fold in shared]) for member in members])
    return SharedRows(shared, rows, stack)
