"""kagglebot.toml."""

from dataclasses import fields
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from kagglebot.options import Place
from kagglebot.task.findings import Hints
from kagglebot.toml_files import read_toml, validate
from kagglebot.workspace import Workspace


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    competition: str | None = None
    request_timeout: PositiveFloat = 60
    retry_pause: NonNegativeFloat = 1
    score_timeout: NonNegativeFloat = 600
    list_lag: NonNegativeFloat = 600
    reserve: NonNegativeInt = 0
    late: bool = False
    on: Place = Place.LOCAL
    notebook_timeout: NonNegativeFloat = 1800
    notebook_hours: float = Field(9, gt=0, le=12)
    pretrained: bool = True
    metric: str | None = None
    target: str | tuple[str, ...] = ()
    positive: str | bool | int | None = None
    train: str | None = None
    test: str | None = None
    sample: str | None = None
    group: str | None = None
    rows: Literal["images", "table"] | None = None
    images: str | tuple[str, ...] | None = None
    image_side: int | None = Field(None, ge=8, le=1024)
    folds: str | None = None
    weight: str | None = None
    country: str | None = None
    extra_data: str | tuple[str, ...] | None = None

    @property
    def hints(self) -> Hints:
        given = {one.name: getattr(self, one.name) for one in fields(Hints) if one.name in type(self).model_fields}
        given |= {name: (given[name],) for name in ("target", "images", "extra_data") if isinstance(given[name], str)}
        given["positive"] = None if self.positive is None else str(self.positive)
        return Hints(**given)


def load_settings(workspace: Workspace) -> Settings:
    path = workspace.settings
    return validate(Settings, read_toml(path), path.name) if path.exists() else Settings()
