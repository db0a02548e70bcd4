"""Recipes: TOML files that list members, the most valuable first."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

from kagglebot.errors import InputError
from kagglebot.models.base import Model
from kagglebot.models.catalog import load_model, own_model
from kagglebot.models.own.base import Own
from kagglebot.models.tables import kernel
from kagglebot.models.tables.base import TableModel
from kagglebot.models.tables.feature_sets import transformers_in
from kagglebot.options import Combine
from kagglebot.own_code import is_import_path, load, loaded, short_name
from kagglebot.task.table import Table
from kagglebot.task.task import Images, Task
from kagglebot.toml_files import read_toml, validate

_FEW_CLASSES = 30
_FEW_ROWS_A_CLASS = 30
_MANY_ROWS = 10_000
_FEW_PIXELS = 100_000_000
Trait = Literal["text", "few classes", "few rows", "many numbers", "extra rows", "series", "image files", "few pixels"]


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    model: Model
    share: float = 1
    folds: int | None = None
    searched: bool = False
    """Whether the search proposed it, and not a recipe."""
    seed: int | None = None
    """In place of the run's."""
    obstacle: str | None = None
    """Why it cannot be trained here."""


@dataclass(frozen=True)
class Recipe:
    name: str
    entries: tuple[Entry, ...]
    combine: str = "single"
    keep_all: bool = False
    grow: bool = False
    fallback: "Recipe | None" = None
    """Takes its place if none of its members can be trained."""


class _MemberTable(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    model: str
    name: str | None = None
    share: PositiveFloat = 1
    folds: PositiveInt | None = None
    only_with: Trait | list[Trait] = []
    params: dict[str, Any] = {}


class _RecipeFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    description: str = ""
    combine: Combine = Combine.AUTO
    keep_all: bool = False
    grow: bool = False
    members: list[_MemberTable] = Field(min_length=1)


def read_recipe(path: Path, task: Task, root: Path = Path()) -> Recipe:
    """`root` is where the user's own code is looked for."""
    file = validate(_RecipeFile, read_toml(path), str(path))
    entries: dict[str, Entry] = {}
    for member in file.members:
        name = member.name or short_name(member.model)
        if name in entries:
            raise InputError(f"{path} has two members named {name!r}. Give each its own `name`.")
        model = _model(member.model, member.params, task, root, f"{path}, member {name!r}")
        traits = [member.only_with] if isinstance(member.only_with, str) else member.only_with
        if all(_has(task, trait) for trait in traits):
            entries[name] = Entry(name, model, member.share, member.folds)
    if not entries:
        raise InputError(f"`only_with` rules out every member of {path} for this competition.")
    return Recipe(path.stem, tuple(entries.values()), file.combine, file.keep_all, file.grow)


def lone_model(name: str | None, task: Task, root: Path = Path()) -> Recipe:
    """With no name, the model that suits the task best."""
    if name is None and isinstance(task.features, Images) and task.features.train.stock.sharp:
        return replace(lone_model("backbone", task), fallback=lone_model(_most_suitable(task), task))
    name = name or _most_suitable(task)
    model = _model(name, {}, task, root, "--model")
    if isinstance(model, TableModel) and isinstance(task.features, Table) and (reason := model.unsuited(task.features)):
        raise InputError(f"Model {name} does not suit this competition: {reason}.")
    return Recipe(short_name(name), (Entry(short_name(name), model),))


def own_paths(model: Model) -> list[str]:
    """Those of the code that it must have loaded."""
    return [*([model.source] if isinstance(model, Own) else []), *transformers_in(getattr(model, "features", ""))]


def revived(name: str, params: dict[str, Any], task: Task, root: Path) -> Model:
    """A model from another machine, with the fingerprints that it had there."""
    if source := params.get("source"):
        load(source, root)
    model = validate(own_model(loaded(source), task.kind) if source else load_model(name, task.kind), params, name)
    for path in transformers_in(getattr(model, "features", "")):
        load(path, root)
    return model


def _model(name: str, params: dict[str, Any], task: Task, root: Path, where: str) -> Model:
    fingerprints = []
    if is_import_path(name):
        fingerprints.append(load(name, root))
        kind = own_model(loaded(name), task.kind)
        ours = {
            key: value for key, value in params.items() if key in kind.model_fields and key not in ("source", "code")
        }
        theirs = {key: value for key, value in params.items() if key not in ours}
        named = ours.get("arguments", {})
        params = {**ours, "arguments": theirs | named if isinstance(named, dict) else named, "source": name}
    else:
        kind = load_model(name, task.kind)
    model = validate(kind, params, where)
    features = getattr(model, "features", "")
    fingerprints += [load(path, root) for path in transformers_in(features)]
    if isinstance(task.features, Table) and (features == "raw" or transformers_in(features)):
        fingerprints.append(task.features.columns_hash)
    return model.model_copy(update={"code": "+".join(fingerprints)}) if fingerprints else model


def _most_suitable(task: Task) -> str:
    if task.kind == "images":
        return "convnet"
    table = task.features
    if isinstance(table, Table) and table.timeline and len(table.columns) <= len(table.timeline.keys) + 2:
        return "seasonal"  # with more columns, they may say more than the calendar
    if _has(task, "text"):
        return "tfidf"
    if not _has(task, "few classes") or len(task.split.folds) < _FEW_ROWS_A_CLASS * task.targets[0].outputs:
        return "linear" if _has(task, "few rows") else "tabm"
    return "lightgbm"


def _has(task: Task, trait: str) -> bool:
    table = task.features if isinstance(task.features, Table) else None
    images = task.features if isinstance(task.features, Images) else None
    few_classes = all(target.outputs <= _FEW_CLASSES for target in task.targets)
    return {
        "text": bool(table and table.documents),
        "few classes": few_classes,
        "few rows": len(task.split.folds) <= kernel.MOST_ROWS,
        "many numbers": few_classes and bool(table and table.numbers and table.train_rows > _MANY_ROWS),
        "extra rows": few_classes and bool(table and table.extra_rows),
        "series": bool(table and table.timeline),
        "image files": bool(images and images.from_files),
        "few pixels": bool(images and math.prod(images.train.shape) <= _FEW_PIXELS),
    }[trait]
