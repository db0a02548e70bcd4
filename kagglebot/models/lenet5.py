"""LeNet5 as the Theano tutorials simplified it: max-pooling, full connections and a softmax."""

from typing import ClassVar

from pydantic import PositiveFloat, PositiveInt
from torch import nn

from kagglebot.models.networks.layers import glorot, tanh_classifier
from kagglebot.models.networks.model import NetworkModel, Shape, Share
from kagglebot.models.networks.randomness import Dropout, Randomness

_KERNEL = 5


class LeNet5(NetworkModel):
    name: ClassVar[str] = "lenet5"
    replayable: ClassVar[bool] = True
    distortion_scale: ClassVar[float] = 0.8

    epochs: PositiveFloat = 15.0
    learning_rate: PositiveFloat = 0.002
    maps: tuple[PositiveInt, PositiveInt] = (20, 50)
    hidden: PositiveInt = 500
    dropout: tuple[Share, Share, Share, Share] = (0, 0, 0, 0)

    def build(self, shape: Shape, classes: tuple[str, ...], random: Randomness) -> nn.Module:
        channels, height, width = shape
        padding = 0 if min(height, width) >= 24 else _KERNEL // 2  # or a small image would shrink to nothing
        stages = []
        for maps, rate in zip(self.maps, self.dropout[:2], strict=True):
            # A map's bias is the same before its max-pooling as after it.
            convolution = glorot(nn.Conv2d(channels, maps, _KERNEL, padding=padding))
            stages.append(nn.Sequential(Dropout(rate, random), convolution, nn.MaxPool2d(2), nn.Tanh()))
            channels = maps
            height, width = ((side + 2 * padding - _KERNEL + 1) // 2 for side in (height, width))
        head = tanh_classifier(channels * height * width, self.hidden, len(classes), self.dropout[2:], random)
        return nn.Sequential(*stages, *head)
