"""Recipes: TOML files that list members, the most valuable first."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

from kagglebot.errors import InputError
from kagglebot.models.base import Model
from kagglebot.models.catalog import load_model
from kagglebot.models.tables import kernel
from kagglebot.models.tables.base import TableModel
from kagglebot.options import Combine
from kagglebot.task.table import Table
from kagglebot.task.task import Task
from kagglebot.toml_files import read_toml, validate

_FEW_CLASSES = 30
_FEW_ROWS_A_CLASS = 30


@dataclass(frozen=True)
class Entry:
    name: str
    model: Model
    share: float = 1
    folds: int | None = None
    searched: bool = False
    """Whether the search proposed it, and not a recipe."""


@dataclass(frozen=True)
class Recipe:
    name: str
    entries: tuple[Entry, ...]
    combine: str = "single"
    keep_all: bool = False
    grow: bool = False


class _MemberTable(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    model: str
    name: str | None = None
    share: PositiveFloat = 1
    folds: PositiveInt | None = None
    only_with: Literal["text", "few classes", "few rows"] | None = None
    params: dict[str, Any] = {}


class _RecipeFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    description: str = ""
    combine: Combine = Combine.AUTO
    keep_all: bool = False
    grow: bool = False
    members: list[_MemberTable] = Field(min_length=1)


def read_recipe(path: Path, task: Task) -> Recipe:
    file = validate(_RecipeFile, read_toml(path), str(path))
    entries: dict[str, Entry] = {}
    for member in file.members:
        name = member.name or member.model
        if name in entries:
            raise InputError(f"{path} has two members named {name!r}. Give each its own `name`.")
        model = validate(load_model(member.model, task.kind), member.params, f"{path}, member {name!r}")
        if member.only_with is None or _has(task, member.only_with):
            entries[name] = Entry(name, model, member.share, member.folds)
    if not entries:
        raise InputError(f"`only_with` rules out every member of {path} for this competition.")
    return Recipe(path.stem, tuple(entries.values()), file.combine, file.keep_all, file.grow)


def lone_model(name: str | None, task: Task) -> Recipe:
    """With no name, the model that suits the task best."""
    name = name or _most_suitable(task)
    model = load_model(name, task.kind)()
    if isinstance(model, TableModel) and isinstance(task.features, Table) and (reason := model.unsuited(task.features)):
        raise InputError(f"Model {name} does not suit this competition: {reason}.")
    return Recipe(name, (Entry(name, model),))


def _most_suitable(task: Task) -> str:
    if task.kind == "images":
        return "convnet"
    if _has(task, "text"):
        return "tfidf"
    if not _has(task, "few classes") or len(task.split.folds) < _FEW_ROWS_A_CLASS * task.targets[0].outputs:
        return "linear" if _has(task, "few rows") else "tabm"
    return "lightgbm"


def _has(task: Task, trait: str) -> bool:
    return {
        "text": isinstance(task.features, Table) and bool(task.features.documents),
        "few classes": all(target.outputs <= _FEW_CLASSES for target in task.targets),
        "few rows": len(task.split.folds) <= kernel.MOST_ROWS,
    }[trait]
