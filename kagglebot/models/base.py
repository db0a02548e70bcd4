"""What every model is: a frozen set of parameters that can size itself, fit and predict."""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from kagglebot.arrays import Array
from kagglebot.pictures import Pictures

_RUNGS_PER_DOUBLING = 16


@dataclass(frozen=True, eq=False)
class ImageFold:
    features: Pictures
    truth: Array
    classes: tuple[str, ...]
    spare: Array
    """Marks the training rows that a model may hold back to decide when to stop."""
    validation: Pictures
    test: Pictures
    unreadable: tuple[int, ...] = ()
    """Test rows whose image says nothing."""
    readout: Array | None = None
    """If the classes stand for numbers or for several targets: from their chances to the targets' outputs."""

    def outputs(self, fit: "Fit") -> "Fit":
        test = fit.test.copy()
        test[list(self.unreadable)] = np.bincount(self.truth, minlength=len(self.classes)) / len(self.truth)
        if self.readout is None:
            return replace(fit, test=test)
        return replace(fit, validation=fit.validation @ self.readout, test=test @ self.readout)


@dataclass(frozen=True)
class Context:
    device: str = "cpu"
    threads: int = 1
    lane: int = 0
    """Its place among the jobs that run side by side on this machine."""
    seed: int = 0
    tick: Callable[[float], bool] = lambda fraction: True
    """Call it often with the fraction done. When it returns False, stop and predict with what there is."""


@dataclass(frozen=True)
class Fit:
    validation: Array
    test: Array
    facts: dict[str, Any] = field(default_factory=dict)
    curve: Array | None = None
    """Rows of epochs and training loss."""


@dataclass(frozen=True)
class Pace:
    """The seconds that a job takes: `fixed` to set up and predict, and `per_unit` for each epoch or tree."""

    fixed: float
    per_unit: float
    once: float = 0
    """For work that the first job does on behalf of all."""

    def seconds(self, size: float) -> float:
        return self.fixed + self.per_unit * size

    def affordable(self, seconds: float) -> float:
        return (seconds - self.fixed) / self.per_unit


class Span(NamedTuple):
    """Where the search may take a number. Whole ends mean whole values."""

    low: float
    high: float


Knobs = dict[str, Span | list[str] | list[bool]]


class Model(BaseModel):
    """The fields are the parameters. One left as None is settled from the data or the budget."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Raise it when the same parameters would give other predictions, so that stored jobs are not reused."""
    uses_accelerator: ClassVar[bool] = False
    runs_alone: ClassVar[bool] = False
    """Whether two of its jobs must never run side by side on a CPU, in one process."""
    takes_every_gpu: ClassVar[bool] = False
    fills_the_cpu: ClassVar[bool] = False
    """Whether one job makes good use of every core."""
    replayable: ClassVar[bool] = False
    """Whether its training step can be a CUDA graph. It is then small enough for several jobs to share a GPU."""
    size_field: ClassVar[str]
    """The parameter that time is proportional to. Its value is a cap, which the budget may lower."""
    least_size: ClassVar[float]
    knobs: ClassVar[Knobs] = {}
    """The parameters that the search varies."""
    uses_seed: ClassVar[bool] = True

    @property
    def size(self) -> float:
        return float(getattr(self, self.size_field))

    def sized(self, affordable: float) -> Self:
        """At the highest affordable rung of a fixed ladder, so that similar timings give the very same job."""
        if affordable >= self.size:
            return self
        step = math.floor(math.log2(max(affordable, 1e-9)) * _RUNGS_PER_DOUBLING)
        rung = min(max(round(2 ** (step / _RUNGS_PER_DOUBLING), 3), self.least_size), self.size)
        return self.model_copy(update={self.size_field: type(self.least_size)(rung)})

    def with_defaults(self, **values: object) -> Self:
        """Fill the parameters that are still None."""
        return self.model_copy(update={name: value for name, value in values.items() if getattr(self, name) is None})

    def device_among(self, device: str, rows: int) -> str:
        """Where it trains, when the run has `device` and so many training rows."""
        return device if self.uses_accelerator else "cpu"

    @abstractmethod
    def fit(self, data: Any, context: Context) -> Fit:
        """Learn from the training rows, then predict the validation and test rows."""


class Unsized(Model):
    """A model whose time the budget cannot change."""

    least_size: ClassVar[int] = 1

    @property
    def size(self) -> float:
        return 1

    @property
    def worthwhile_size(self) -> float:
        return 1

    def sized(self, affordable: float) -> Self:
        return self


class ImageModel(Model):
    ample_size: ClassVar[float | None] = None
    """For a model that fills its budget: the size past which another fold buys more than longer training."""

    def adapted(self, data: ImageFold, device: str) -> Self:
        """Settle the parameters that depend on the data."""
        return self

    def shaped(self, seconds: float, measure: Callable[["ImageModel"], Pace]) -> Self:
        """Settle the parameters, other than size, that depend on the time a job has."""
        return self

    @abstractmethod
    def measure(self, data: ImageFold, context: Context, seconds: float) -> Pace:
        """Time a trial of about `seconds`."""
