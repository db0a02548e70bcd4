"""A small modern network, made for accuracy per second."""

from collections.abc import Callable
from typing import ClassVar, Literal, Self

from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from kagglebot.models.base import ImageModel, Knobs, Pace, Span
from kagglebot.models.networks.model import NetworkModel, Shape, Share
from kagglebot.models.networks.optimizers import Muon, Optimizer
from kagglebot.models.networks.precision import Precision
from kagglebot.models.networks.randomness import Dropout, Randomness

_USUAL_WIDTH = 32
_WIDTH_FROM_EPOCHS = {0: 16, 0.9: 32, 16: 48, 48: 64, 160: 96, 500: 128}
"""The width to use, from the epochs that the usual width could afford."""
_EPOCHS_FOR_VIEWS = 5
"""From here, predicting three times gains more than the training it displaces."""


class Block(nn.Sequential):
    """Pooling comes before the norm, which then has a quarter of the work."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int, padding: int, pool: bool = False) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
            nn.MaxPool2d(2) if pool else nn.Identity(),
            nn.BatchNorm2d(outputs, momentum=0.2),
            nn.ReLU(inplace=True),
        )


class FlattenChannelsLast(nn.Module):
    def forward(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1).flatten(1)  # their order in memory, so nothing is copied


class ConvNet(NetworkModel):
    name: ClassVar[str] = "convnet"
    ample_size: ClassVar[float | None] = 20
    replayable: ClassVar[bool] = True
    distortion_scale: ClassVar[float] = 1.0
    knobs: ClassVar[Knobs] = {
        **NetworkModel.knobs,
        "filter_rate": Span(0.04, 0.2),
        "fade": Span(0.3, 1.0),
        "downsample": ["pool", "stride"],
    }

    epochs: PositiveFloat = 200.0
    width: PositiveInt | None = None
    downsample: Literal["pool", "stride"] = "pool"
    optimizer: Literal["rmsprop", "adam"] = "adam"
    learning_rate: PositiveFloat = 0.0015
    filter_rate: PositiveFloat = 0.1
    label_smoothing: Share = 0.02
    dropout: Share = 0

    def usual_batch_size(self, rows: int, device: str) -> int:
        return min(128 if device == "cpu" else 512, max(16, rows // 48))

    def shaped(self, seconds: float, measure: Callable[[ImageModel], Pace]) -> Self:
        epochs = measure(self).affordable(seconds)
        width = max((width for least, width in _WIDTH_FROM_EPOCHS.items() if epochs >= least), default=16)
        return self.with_defaults(width=width, average_views=epochs >= _EPOCHS_FOR_VIEWS)

    def build(self, shape: Shape, classes: tuple[str, ...], random: Randomness) -> nn.Module:
        width = self.width or _USUAL_WIDTH
        channels, *sides = shape
        blocks: list[nn.Module] = []

        def add(outputs: int, kernel: int = 3, stride: int = 1, padding: int = 0, pool: bool = False) -> None:
            """Most layers are unpadded, which halves the work, unless the image is too small for that."""
            nonlocal channels, sides
            padding = padding if min(sides) > (8 if pool else 4) else 1
            blocks.append(Block(channels, outputs, kernel, stride, padding, pool))
            channels = outputs
            sides = [((side + 2 * padding - kernel) // stride + 1) // (2 if pool else 1) for side in sides]

        if min(sides) >= 20:
            add(width, kernel=6, stride=2, padding=1)
        else:
            add(width, padding=1)
        while min(sides) > 20:
            add(width, stride=2, padding=1)
        if self.downsample == "pool":
            add(2 * width, pool=True)
        else:
            add(width)
            add(2 * width, stride=2, padding=1 - min(sides) % 2)
        add(2 * width, padding=1)
        add(4 * width)
        head = nn.Linear(channels * sides[0] * sides[1], len(classes))
        return nn.Sequential(*blocks, FlattenChannelsLast(), Dropout(self.dropout, random), head)

    def optimizers(self, parameters: list[Tensor], precision: Precision) -> list[Optimizer]:
        filters = Muon([p for p in parameters if p.ndim == 4], self.filter_rate, precision.dtype)
        return [filters, *super().optimizers([p for p in parameters if p.ndim != 4], precision)]
