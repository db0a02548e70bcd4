"""Any torch.nn.Module, on our training loop."""

from typing import ClassVar, Literal

import torch
from torch import Tensor, nn

from kagglebot.models.networks.model import NetworkModel, Shape
from kagglebot.models.networks.randomness import Randomness
from kagglebot.models.own.base import Own
from kagglebot.models.tables.network import TableNetwork


class _UsualLayout(nn.Module):
    """Code that calls view() breaks on the faster memory layout that our own networks use."""

    def forward(self, images: Tensor) -> Tensor:
        return images.clone(memory_format=torch.contiguous_format)


class _OneHead(nn.Module):
    def forward(self, outputs: Tensor) -> Tensor:
        return outputs.reshape(len(outputs), 1, -1)


class ImageModule(Own, NetworkModel):
    name: ClassVar[str] = "module"
    distortion_scale: ClassVar[float] = 0.8
    memory_format: ClassVar[torch.memory_format] = torch.contiguous_format

    optimizer: Literal["rmsprop", "adam"] = "adam"

    def build(self, shape: Shape, classes: tuple[str, ...], random: Randomness) -> nn.Module:
        return nn.Sequential(_UsualLayout(), self.made(shape, len(classes)))


class TableModule(Own, TableNetwork):
    name: ClassVar[str] = "module"

    def build(self, numbers: int, columns: int, outputs: int, prior: Tensor | None, random: Randomness) -> nn.Module:
        return nn.Sequential(self.made(columns, outputs), _OneHead())
