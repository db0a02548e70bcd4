"""kagglebot.toml."""

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveFloat

from kagglebot.toml_files import read_toml, validate
from kagglebot.workspace import Workspace


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    competition: str | None = None
    request_timeout: PositiveFloat = 60
    score_timeout: NonNegativeFloat = 600


def load_settings(workspace: Workspace) -> Settings:
    path = workspace.settings
    return validate(Settings, read_toml(path), path.name) if path.exists() else Settings()
