"""A member: the jobs of one recipe entry, across folds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from kagglebot.arrays import Array
from kagglebot.ensemble.combiners import Evidence
from kagglebot.models.base import Model
from kagglebot.task.splits import REFIT
from kagglebot.task.task import Task
from kagglebot.training.store import JobResult


class Lineage(BaseModel, frozen=True):
    """Why a member was trained."""

    origin: str
    """A hash of the data, the metric, and the recipe entry that it is or descends from."""
    seed: int
    allowance: float
    """The seconds that the budget meant it to have."""
    number: int = 0
    """Its place among the search's draws, or 0 for a recipe's own entry."""


class Curve(BaseModel, frozen=True):
    """How a member's loss moved as it learned."""

    along: str
    """What the points' first numbers count, such as "epochs"."""
    measure: str
    """What their second numbers are, such as "training loss"."""
    points: list[tuple[float, float]]

    @classmethod
    def through(cls, along: str, measure: str, points: Iterable[Sequence[float]]) -> Self | None:
        kept = [(float(f"{x:.4g}"), float(f"{y:.6g}")) for x, y in points if np.isfinite(y)]
        return cls(along=along, measure=measure, points=kept) if len(kept) > 1 else None


class Card(BaseModel, frozen=True):
    """What is stored of a member beside its jobs."""

    id: str
    name: str
    model: str
    basis: str
    """Names the data and the metric."""
    trained_at: float
    lineage: Lineage
    asked: dict[str, Any]
    params: dict[str, Any]
    """As the trial and the budget settled those that were `asked`."""
    jobs: dict[int, str]
    """Their keys, by fold."""
    refit_weight: float
    """The part of its test predictions that comes from a refit on all rows, if it has one."""
    seconds: float
    run_device: str
    curve: Curve | None = None


@dataclass(frozen=True, eq=False)
class Member:
    card: Card
    results: dict[int, JobResult]
    """By fold."""
    reused: bool

    @property
    def name(self) -> str:
        return self.card.name

    @property
    def device(self) -> str:
        return str(next(iter(self.results.values())).facts["device"])

    @property
    def folds(self) -> list[int]:
        return [fold for fold in self.results if fold != REFIT]

    @property
    def was_cut(self) -> bool:
        return any(result.facts["cut_at"] is not None for result in self.results.values())

    @property
    def test(self) -> Array:
        return test_predictions(self.results, self.card.refit_weight)


def test_predictions(results: dict[int, JobResult], refit_weight: float) -> Array:
    bagged = np.mean([job.test for fold, job in results.items() if fold != REFIT or len(results) == 1], axis=0)
    return refit_weight * results[REFIT].test + (1 - refit_weight) * bagged if REFIT in results else bagged


@dataclass(frozen=True, eq=False)
class Trained(Member):
    """One whose model is at hand, so that it can be varied."""

    model: Model


@dataclass
class Pool:
    """The members that a run combines."""

    planned: list[Trained] = field(default_factory=list)
    """The recipe's own, which no score had a say in keeping."""
    imported: list[Member] = field(default_factory=list)
    found: list[Trained] = field(default_factory=list)
    """All others, oldest first."""
    room: int = 0
    """How many of those the budget has time to combine."""

    @property
    def members(self) -> list[Member]:
        return [*self.planned, *self.imported, *self.found]

    @property
    def trained(self) -> list[Trained]:
        return [*self.planned, *self.found]

    @property
    def unsearched(self) -> int:
        """How many members, the first, the search had no say in."""
        return len(self.planned) + len(self.imported)


@dataclass(frozen=True)
class SharedRows:
    """The rows that every member predicted out of fold: the only ones they may be compared on."""

    folds: list[int]
    rows: Array
    evidence: list[Evidence]
    """For each target."""


def shared_folds(members: Sequence[Member]) -> list[int]:
    return sorted(set.intersection(*(set(member.folds) for member in members)))


def shared_rows(members: Sequence[Member], task: Task) -> SharedRows:
    folds = shared_folds(members)
    rows = np.concatenate([np.flatnonzero(task.split.folds == fold) for fold in folds])
    stack = np.stack([np.concatenate([member.results[fold].validation for fold in folds]) for member in members])
    own = zip(task.targets, task.output_slices, strict=True)
    return SharedRows(folds, rows, [Evidence(stack[:, :, outputs], target.at(rows)) for target, outputs in own])
