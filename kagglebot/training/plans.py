"""What a member will train."""

from collections.abc import Sequence
from dataclasses import dataclass

from kagglebot.models.base import Model, Pace
from kagglebot.training.members import Curve

ENOUGH_SHARED_ROWS = 7000
"""To compare and weight members on."""
MARGIN = 0.97
"""Of the time that a job could have, the part it is sized to."""


class LeftOutError(Exception):
    """The member will not be trained; the message says why."""

    def __init__(self, reason: str = "it does not fit the budget; give a larger --budget") -> None:
        super().__init__(reason)


@dataclass(frozen=True)
class Plan:
    model: Model
    pace: Pace
    waves: list[list[int]]
    """The folds that train side by side."""
    least_waves: int = 1
    """With fewer, the rows that all members can be compared on would be too few."""
    refit_weight: float = 0
    curve: Curve | None = None
    """From its trial."""


def in_waves(folds: Sequence[int], lanes: int) -> list[list[int]]:
    return [list(folds[first : first + lanes]) for first in range(0, len(folds), lanes)]
