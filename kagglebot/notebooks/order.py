"""What a notebook is told to do. It is JSON, and holds no credentials and no predictions."""

import hashlib
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from kagglebot.arrays import Array
from kagglebot.models.base import Model
from kagglebot.task.findings import Hints
from kagglebot.task.task import Task
from kagglebot.training.recipes import Entry, revived

MEMBERS_FILE, SUBMISSION_FILE, LEFT_OUT_FILE = "members.npz", "submission.csv", "left_out.json"


class Ordered(BaseModel):
    """A model whose parameters were checked, or settled, where the order was made."""

    name: str
    model: str
    params: dict[str, Any]

    def revived(self, task: Task, root: Path) -> Model:
        return revived(self.model, self.params, task, root)


class OrderedEntry(Ordered):
    share: float
    folds: int | None
    seed: int

    @classmethod
    def of(cls, entry: Entry, seed: int) -> Self:
        model = {"model": entry.model.name, "params": entry.model.model_dump(mode="json")}
        return cls(name=entry.name, share=entry.share, folds=entry.folds, seed=seed, **model)


class Training(BaseModel):
    """Train a recipe, and hand its members back."""

    entries: list[OrderedEntry]
    fallback: list[OrderedEntry]
    keep_all: bool
    grow: bool
    seed: int
    budget: float
    draws: int
    """How many the search has made before."""
    data_hash: str
    """Other versions of the libraries may derive a feature a little differently, so the notebook uses ours."""
    rows_hash: str


class SettledMember(Ordered):
    seed: int
    folds: list[int]
    refit_weight: float


class Prediction(BaseModel):
    """Train settled jobs again, and predict whatever test set is there."""

    members: list[SettledMember | None]
    """None for one that has no weight."""
    deciders: list[dict[str, Any]]
    seconds: float
    labels_hash: str


class Order(BaseModel):
    competition: str
    metric_name: str | None
    hints: Hints
    """Its paths start with where they lie: competition/, datasets/OWNER/NAME/ or workspace/."""
    use_gpu: bool
    work: Training | Prediction


def labels_hash(task: Task) -> str:
    """What must be the same in two places for a validation score to hold in both."""
    own, has_more = len(task.train_file.used), len(task.split.folds) > len(task.train_file.used)
    return _hash([has_more, *(one.classes for one in task.targets)], [one.truth[:own] for one in task.targets])


def rows_hash(task: Task) -> str:
    """What must be the same for predictions to be exchanged."""
    return _hash([labels_hash(task), task.sample.ids], [task.split.folds, task.test_order])


def _hash(names: list[object], arrays: list[Array]) -> str:
    return hashlib.sha256(repr(names).encode() + b"".join(one.astype("<f4").tobytes() for one in arrays)).hexdigest()
