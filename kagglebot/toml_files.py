"""Reading the TOML files that users write: settings and recipes."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from kagglebot.errors import InputError

if TYPE_CHECKING:
    from pydantic import BaseModel

Schema = TypeVar("Schema", bound="BaseModel")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def validate(schema: type[Schema], values: Mapping[str, Any], where: str) -> Schema:
    """Build `schema` from a user's values, or name each key that is wrong."""
    from pydantic import ValidationError

    try:
        return schema.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(map(str, fault["loc"]))
            if fault["type"] == "extra_forbidden":
                faults.append(f"unknown key {key!r} (the keys are {', '.join(schema.model_fields)})")
            else:
                faults.append(f"{key}: {fault['msg']}")
        raise InputError(f"{where}: {'; '.join(faults)}") from None
