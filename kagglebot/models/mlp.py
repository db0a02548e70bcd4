"""The classic multilayer perceptron."""

import math
from typing import ClassVar

from pydantic import PositiveFloat, PositiveInt
from torch import nn

from kagglebot.models.networks.layers import tanh_classifier
from kagglebot.models.networks.model import NetworkModel, Shape, Share
from kagglebot.models.networks.randomness import Randomness


class Mlp(NetworkModel):
    name: ClassVar[str] = "mlp"
    replayable: ClassVar[bool] = True
    distortion_scale: ClassVar[float] = 0.6

    epochs: PositiveFloat = 30.0
    learning_rate: PositiveFloat = 0.003
    hidden: PositiveInt = 500
    dropout: tuple[Share, Share] = (0, 0)

    def build(self, shape: Shape, classes: tuple[str, ...], random: Randomness) -> nn.Module:
        return nn.Sequential(*tanh_classifier(math.prod(shape), self.hidden, len(classes), self.dropout, random))
