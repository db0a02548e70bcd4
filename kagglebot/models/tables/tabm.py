"""Several MLPs that share all but their input scales and heads, after Gorishniy et al.'s TabM, on numbers that are
embedded periodically as in Holzmüller et al.'s RealMLP."""

import math
from typing import ClassVar

import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn

from kagglebot.models.base import Knobs, Span
from kagglebot.models.networks.model import Share
from kagglebot.models.networks.randomness import Dropout, Randomness
from kagglebot.models.tables.network import TableNetwork

_MOST_WAVES = 192


class Network(nn.Module):
    """From rows whose first `numbers` columns are embedded, to rows × heads × outputs."""

    def __init__(self, model: "TabM", numbers: int, columns: int, outputs: int, random: Randomness) -> None:
        super().__init__()
        waves = min(8, _MOST_WAVES // max(numbers, 1))
        self.numbers = numbers
        self.frequencies = nn.Parameter(torch.randn(numbers, waves) * model.frequency)
        self.phases = nn.Parameter(torch.rand(numbers, waves) * 2 * math.pi)
        self.wave_sizes = nn.Parameter(torch.full((numbers, waves), 0.2))
        self.sizes = nn.Parameter(torch.ones(columns + numbers * waves))
        self.first = nn.Linear(columns + numbers * waves, model.width)
        self.scales = nn.Parameter(torch.randn(model.heads, model.width))
        self.shifts = nn.Parameter(torch.zeros(model.heads, model.width))
        self.body = nn.Sequential(
            nn.SiLU(),
            Dropout(model.dropout, random),
            nn.Linear(model.width, model.width),
            nn.SiLU(),
            nn.Linear(model.width, model.width),
            nn.SiLU(),
        )
        self.heads = nn.Parameter(torch.zeros(model.heads, model.width, outputs))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, rows: Tensor) -> Tensor:
        waves = torch.addcmul(self.phases, rows[:, : self.numbers, None], self.frequencies).cos() * self.wave_sizes
        shared = self.first(torch.cat([rows, waves.flatten(1)], dim=1) * self.sizes)
        apart = torch.addcmul(self.shifts[:, None].to(shared.dtype), shared, self.scales[:, None].to(shared.dtype))
        return ((self.body(apart) @ self.heads).float() + self.bias).transpose(0, 1)


class TabM(TableNetwork):
    name: ClassVar[str] = "tabm"
    replayable: ClassVar[bool] = True
    knobs: ClassVar[Knobs] = {**TableNetwork.knobs, "dropout": Span(0.02, 0.4), "frequency": Span(0.1, 6.0)}

    width: PositiveInt = 128
    heads: PositiveInt = 4
    dropout: Share = 0.1
    frequency: NonNegativeFloat = 1.5

    def build(self, numbers: int, columns: int, outputs: int, prior: Tensor | None, random: Randomness) -> nn.Module:
        network = Network(self, numbers, columns, outputs, random)
        if prior is not None:
            network.bias.data = prior
        return network
