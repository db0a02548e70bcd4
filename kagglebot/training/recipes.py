"""Recipes: TOML files that list members, the most valuable first."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

from kagglebot.errors import InputError
from kagglebot.models.base import Model
from kagglebot.models.catalog import load_model
from kagglebot.options import Combine
from kagglebot.toml_files import read_toml, validate


@dataclass(frozen=True)
class Entry:
    name: str
    model: Model
    share: float = 1
    folds: int | None = None


@dataclass(frozen=True)
class Recipe:
    name: str
    entries: tuple[Entry, ...]
    combine: str = "single"
    keep_all: bool = False


class _MemberTable(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    model: str
    name: str | None = None
    share: PositiveFloat = 1
    folds: PositiveInt | None = None
    params: dict[str, Any] = {}


class _RecipeFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    description: str = ""
    combine: Combine = Combine.AUTO
    keep_all: bool = False
    members: list[_MemberTable] = Field(min_length=1)


def read_recipe(path: Path) -> Recipe:
    file = validate(_RecipeFile, read_toml(path), str(path))
    entries: dict[str, Entry] = {}
    for member in file.members:
        name = member.name or member.model
        if name in entries:
            raise InputError(f"{path} has two members named {name!r}. Give each its own `name`.")
        model = validate(load_model(member.model), member.params, f"{path}, member {name!r}")
        entries[name] = Entry(name, model, member.share, member.folds)
    return Recipe(path.stem, tuple(entries.values()), file.combine, file.keep_all)


def lone_model(name: str) -> Recipe:
    return Recipe(name, (Entry(name, load_model(name)()),))
