"""LeNet-5 as in LeCun, Bottou, Bengio and Haffner, "Gradient-based learning applied to document recognition"."""

from typing import ClassVar, Literal

import torch
from pydantic import PositiveFloat
from torch import Tensor, nn
from torch.nn import functional

from kagglebot.models.networks.model import NetworkModel, Shape
from kagglebot.models.networks.randomness import Randomness

SIDE = 32
BACKGROUND, INK = -0.1, 1.175
C3_INPUTS = "012 123 234 345 045 015 0123 1234 2345 0345 0145 0125 0134 1245 0235 012345".split()  # noqa: SIM905
"""For each map of C3, the maps of S2 that it reads."""

_DRAWINGS = """
..###.. ...##.. .#####. ######. ....##. ####### ..####. ####### .#####. .#####.
.##.##. ..###.. ##...## .....## ...###. ##..... .##.... .....## ##...## ##...##
##...## .####.. .....## .....## ..####. ##..... ##..... .....## ##...## ##...##
##...## ...##.. .....## ....##. .##.##. ##..... ##..... ....##. ##...## ##...##
##...## ...##.. ....##. ...##.. ##..##. ######. ##..... ....##. .##.##. ##...##
##...## ...##.. ...##.. ..####. ##..##. .....## ######. ...##.. ..###.. .######
##...## ...##.. ..##... .....## ####### .....## ###..## ...##.. .##.##. .....##
##...## ...##.. .##.... .....## ####### .....## ##...## ..##... ##...## .....##
##...## ...##.. ##..... .....## ....##. .....## ##...## ..##... ##...## .....##
##...## ...##.. ##..... .....## ....##. ##...## ##...## .##.... ##...## ....##.
.##.##. ...##.. ####### ##...## ....##. ##...## ##...## .##.... ##...## ...##..
..###.. .###### ####### .#####. ....##. .#####. .#####. .##.... .#####. .###...
"""


def class_codes(classes: tuple[str, ...]) -> Tensor:
    """±1 codes of 7×12: drawings if the labels are digits, otherwise seeded noise."""
    if all(label in set("0123456789") for label in classes):
        lines = [line.split() for line in _DRAWINGS.strip().splitlines()]
        ink = torch.tensor([[dot == "#" for line in lines for dot in line[int(label)]] for label in classes])
    else:
        ink = torch.rand(len(classes), 84, generator=torch.Generator().manual_seed(1998)) < 0.5
    return ink.float() * 2 - 1


class Framed(nn.Module):
    """Pads an image to 32×32, after resizing one that is too small or large for that."""

    def forward(self, images: Tensor) -> Tensor:
        if not all(24 <= side <= SIDE for side in images.shape[2:]):
            images = functional.interpolate(images, (28, 28), mode="bilinear")
        down, across = (SIDE - side for side in images.shape[2:])
        padded = functional.pad(images, (across // 2, across - across // 2, down // 2, down - down // 2))
        return padded * (INK - BACKGROUND) + BACKGROUND


class Squash(nn.Module):
    def forward(self, inputs: Tensor) -> Tensor:
        return 1.7159 * torch.tanh(inputs * (2 / 3))


class Subsample(nn.Module):
    """The sum of each 2×2, times one coefficient for each map, plus one bias."""

    def __init__(self, maps: int) -> None:
        super().__init__()
        self.coefficient = nn.Parameter(torch.full((maps,), 0.25))
        self.bias = nn.Parameter(torch.zeros(maps))

    def forward(self, inputs: Tensor) -> Tensor:
        # On so few maps, a convolution that is zero off its diagonal beats both pooling and a grouped convolution.
        kernels = self.coefficient.diag()[:, :, None, None].expand(-1, -1, 2, 2)
        return functional.conv2d(inputs, kernels, self.bias, stride=2)


class SparseC3(nn.Module):
    """Only wired kernels are parameters. They are spread over a dense filter whose other places stay zero."""

    places: Tensor

    def __init__(self) -> None:
        super().__init__()
        places = [6 * output + int(source) for output, sources in enumerate(C3_INPUTS) for source in sources]
        self.register_buffer("places", torch.tensor(places))
        self.kernels = nn.Parameter(torch.empty(len(places), 25).uniform_(-0.1, 0.1))
        self.bias = nn.Parameter(torch.zeros(len(C3_INPUTS)))

    def forward(self, inputs: Tensor) -> Tensor:
        dense = self.kernels.new_zeros(16 * 6, 25).index_copy(0, self.places, self.kernels)
        return functional.conv2d(inputs, dense.view(16, 6, 5, 5), self.bias)


class RadialBasis(nn.Module):
    """Logits are minus the squared distances to the classes' fixed codes."""

    codes: Tensor

    def __init__(self, codes: Tensor) -> None:
        super().__init__()
        self.register_buffer("codes", codes)

    def forward(self, inputs: Tensor) -> Tensor:
        return -(inputs.float()[:, None] - self.codes).square().sum(dim=2)


class LeNet1998(NetworkModel):
    name: ClassVar[str] = "lenet5-1998"
    replayable: ClassVar[bool] = True
    distortion_scale: ClassVar[float] = 0.7

    epochs: PositiveFloat = 20.0
    optimizer: Literal["rmsprop", "adam"] = "adam"
    learning_rate: PositiveFloat = 0.005
    temperature: PositiveFloat = 40  # distances differ by hundreds, which leaves a plain softmax no slope to learn from

    def build(self, shape: Shape, classes: tuple[str, ...], random: Randomness) -> nn.Module:
        c1, c5, f6 = nn.Conv2d(shape[0], 6, 5), nn.Linear(16 * 5 * 5, 120), nn.Linear(120, 84)
        nn.init.uniform_(f6.weight, -0.01, 0.01)  # distances to the codes would otherwise start far apart
        # C5's 5×5 filters cover the whole of S4, which makes it a dense layer.
        layers = [c1, Subsample(6), SparseC3(), Subsample(16), nn.Sequential(nn.Flatten(), c5), f6]
        squashed = [module for layer in layers for module in (layer, Squash())]
        return nn.Sequential(Framed(), *squashed, RadialBasis(class_codes(classes)))
