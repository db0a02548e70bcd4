"""What users' own models share."""

from typing import Any, ClassVar

from pydantic import Field

from kagglebot.models.base import Model
from kagglebot.own_code import loaded


class Own(Model):
    runs_alone: ClassVar[bool] = (
        True  # their code may not be safe across threads, unless each has a GPU as in DataParallel
    )

    source: str
    """Its import path."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    code: str | None = None

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    def made(self, *given: object) -> Any:
        return loaded(self.source)(*given, **self.arguments)
