"""What a user can ask of a run. Light to import, because the command line needs it for --help."""

import re
from dataclasses import dataclass
from enum import StrEnum

from kagglebot.errors import InputError


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"
    MPS = "mps"


class Place(StrEnum):
    LOCAL = "local"
    RAY = "ray"
    KAGGLE = "kaggle"


class Combine(StrEnum):
    AUTO = "auto"
    MAJORITY = "majority"
    WEIGHTED = "weighted"
    BLEND = "blend"
    STACK = "stack"


@dataclass(frozen=True)
class RunOptions:
    ensemble: bool = False
    recipe: str | None = None
    model: str | None = None
    combine: Combine | None = None
    budget: float = 600
    device: Device = Device.AUTO
    seed: int = 0
    submit: bool = True
    if_better: bool = False
    on: Place | None = None

    def __post_init__(self) -> None:
        if self.model and (self.ensemble or self.recipe):
            raise InputError("--model trains one model and --ensemble several. Give only one of them.")
        if self.combine and not (self.ensemble or self.recipe):
            raise InputError("--combine needs several members. Add --ensemble.")
        if not 0 <= self.seed < 2**32:
            raise InputError("The seed must be from 0 to 4294967295.")
        if self.if_better and not self.submit:
            raise InputError("--if-better may submit, and --no-submit never does. Give only one of them.")


def parse_duration(text: str) -> float:
    """Seconds in a duration such as 90s, 10m or 2h."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([smh])", text.strip().lower())
    if not match or not float(match[1]):
        raise InputError(f"{text!r} is not a budget. Give a positive number and a unit: 90s, 10m or 2h.")
    return float(match[1]) * {"s": 1, "m": 60, "h": 3600}[match[2]]
