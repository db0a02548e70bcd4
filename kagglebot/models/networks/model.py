"""What every image network has in common: its parameters, loss and optimisers."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, ClassVar, Literal, Self, TypeVar

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from kagglebot.models.base import Context, Fit, ImageFold, ImageModel, Knobs, Pace, Span
from kagglebot.models.networks import loop
from kagglebot.models.networks.augment import Distortions
from kagglebot.models.networks.batches import Supply
from kagglebot.models.networks.optimizers import Adam, Optimizer, RmsProp
from kagglebot.models.networks.precision import Precision
from kagglebot.models.networks.probe import probe
from kagglebot.models.networks.randomness import Randomness
from kagglebot.models.networks.training import Training

Share = Annotated[float, Field(ge=0, lt=1)]
Shape = tuple[int, int, int]
"""Channels, height and width."""
Result = TypeVar("Result")


class NetworkModel(ImageModel):
    uses_accelerator: ClassVar[bool] = True
    size_field: ClassVar[str] = "epochs"
    least_size: ClassVar[float] = 0.05
    knobs: ClassVar[Knobs] = {"learning_rate": Span(0.0002, 0.01), "label_smoothing": Span(0.005, 0.15)}
    memory_format: ClassVar[torch.memory_format] = torch.channels_last
    distortion_scale: ClassVar[float]
    """How much of the distortion that the data allows this network has the capacity to learn."""

    epochs: PositiveFloat = 20.0
    batch_size: PositiveInt | None = None
    optimizer: Literal["rmsprop", "adam"] = "rmsprop"
    learning_rate: PositiveFloat = 0.001
    decay: bool = True
    l1: NonNegativeFloat = 0
    l2: NonNegativeFloat = 0
    label_smoothing: Share = 0
    temperature: PositiveFloat = 1
    patience: PositiveInt | None = None
    augment: bool = True
    rotation: Annotated[float, Field(ge=0, le=180)] | None = None
    zoom: Share | None = None
    shift: Share | None = None
    bend: Share | None = None
    flip_horizontal: bool | None = None
    flip_vertical: bool | None = None
    fade: Annotated[float, Field(ge=0, le=1)] = 1
    average_views: bool | None = None

    @abstractmethod
    def build(self, shape: Shape, classes: tuple[str, ...], random: Randomness) -> nn.Module:
        """A new network, from images scaled 0 to 1, to logits."""

    def pretrain(self, network: nn.Module, images: Supply | Tensor, random: Randomness) -> None:
        """Whatever the network learns before it sees a label."""

    def optimizers(self, parameters: list[Tensor], precision: Precision) -> list[Optimizer]:
        return [(Adam if self.optimizer == "adam" else RmsProp)(parameters, self.learning_rate)]

    def loss(self, network: nn.Module) -> loop.Loss:
        weights = [parameter for parameter in network.parameters() if parameter.ndim > 1]  # biases go unpunished

        def penalised(logits: Tensor, labels: Tensor) -> Tensor:
            total = functional.cross_entropy(logits / self.temperature, labels, label_smoothing=self.label_smoothing)
            for matrix in weights:
                if self.l1:
                    total = total + self.l1 * matrix.abs().sum()
                if self.l2:
                    total = total + self.l2 * (matrix * matrix).sum()
            return total

        return penalised

    def usual_batch_size(self, rows: int, device: str) -> int:
        return min(128 if device == "cpu" else 256, max(16, rows // 16))

    def adapted(self, data: ImageFold, device: str) -> Self:
        allowed = probe(data, self.distortion_scale) if self.augment else Distortions()
        return self.with_defaults(batch_size=self.usual_batch_size(len(data.truth), device), **asdict(allowed))

    def measure(self, data: ImageFold, context: Context, seconds: float) -> Pace:
        return self._within_memory(lambda batch_size: Training(self, data, context, batch_size).measure(seconds))

    def fit(self, data: ImageFold, context: Context) -> Fit:
        return self._within_memory(lambda batch_size: Training(self, data, context, batch_size).fit())

    def _within_memory(self, attempt: Callable[[int], Result]) -> Result:
        assert self.batch_size is not None, "adapted() settles it"
        batch_size = self.batch_size
        while True:
            try:
                return attempt(batch_size)
            except RuntimeError as error:  # MPS has no error class for it
                if "out of memory" not in str(error).lower() or batch_size < 4:
                    raise
            batch_size //= 2
            torch.cuda.empty_cache()
