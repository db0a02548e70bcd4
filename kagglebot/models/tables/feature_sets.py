"""The names of feature sets. A member joins several with +, and may name a transformer of its own among them."""

from typing import Annotated

from pydantic import AfterValidator

from kagglebot.own_code import is_import_path

_NAMES = ("plain", "values", "pairs", "digits", "rows", "forecast")
FEATURE_SETS = ["plain", "values", "pairs", "digits", "values+rows", "pairs+digits"]
"""Those that the search tries."""


def parts_of(features: str) -> list[str]:
    return [part.strip() for part in features.split("+")]


def transformers_in(features: str) -> list[str]:
    return [part for part in parts_of(features) if is_import_path(part)]


def _known(features: str) -> str:
    for part in parts_of(features):
        if part not in _NAMES and not is_import_path(part):
            raise ValueError(f"{part!r} is not one of {', '.join(_NAMES)}, nor a transformer such as my.py:Ratios")
    return features


FeatureSet = Annotated[str, AfterValidator(_known)]
