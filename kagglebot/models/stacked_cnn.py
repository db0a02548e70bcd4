"""A LeNet whose filters are first learned without labels, one layer at a time."""

from collections.abc import Iterator
from typing import ClassVar

import torch
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from kagglebot.models.lenet5 import LeNet5
from kagglebot.models.networks import loop
from kagglebot.models.networks.batches import Supply, as_inputs
from kagglebot.models.networks.model import Share
from kagglebot.models.networks.optimizers import Adam
from kagglebot.models.networks.precision import Precision
from kagglebot.models.networks.randomness import Randomness

_IMAGES = 2000
_PATCHES_PER_STEP = 256


def cut_patches(maps: Tensor, side: int, count: int, random: Randomness) -> Tensor:
    """Random patches, each from the same position in all of one image's maps, flattened as a filter is."""
    windows = maps.unfold(2, side, 1).unfold(3, side, 1)
    image, down, across = (random.integers(windows.shape[axis], count) for axis in (0, 2, 3))
    return windows[image, :, down, across].flatten(1)


class SparseAutoencoder(nn.Module):
    """Outputs its hidden units beside its reconstruction, because the loss needs both."""

    def __init__(self, inputs: int, hidden: int, activity: float, weight: float) -> None:
        super().__init__()
        self.encoder, self.decoder = nn.Linear(inputs, hidden), nn.Linear(hidden, inputs)
        self.activity, self.weight = activity, weight

    def forward(self, patches: Tensor) -> Tensor:
        hidden = (torch.tanh(self.encoder(patches)) + 1) / 2  # the convolution's own tanh, as a firing rate
        return torch.cat([hidden, self.decoder(hidden)], dim=1)

    def loss(self, outputs: Tensor, patches: Tensor) -> Tensor:
        hidden, rebuilt = outputs.split([self.encoder.out_features, patches.shape[1]], dim=1)
        rates = hidden.mean(dim=0).clamp(1e-4, 1 - 1e-4)
        # The divergence of each unit's rate from the wanted one, less a constant.
        divergence = -(self.activity * rates.log() + (1 - self.activity) * (1 - rates).log()).sum()
        return (rebuilt - patches).square().sum(dim=1).mean() + self.weight * divergence


class StackedCnn(LeNet5):
    name: ClassVar[str] = "stacked-cnn"

    maps: tuple[PositiveInt, PositiveInt] = (16, 32)
    pretrain_steps: NonNegativeInt = 600
    sparsity: Share = 0.2
    sparsity_weight: NonNegativeFloat = 1.0

    def pretrain(self, network: nn.Module, images: Supply | Tensor, random: Randomness) -> None:
        if not self.pretrain_steps:
            return
        maps = as_inputs(images[random.permutation(len(images))[:_IMAGES]])
        for stage in list(network.children())[: len(self.maps)]:
            convolution = next(layer for layer in stage.modules() if isinstance(layer, nn.Conv2d))
            self._learn_filters(convolution, maps, random)
            maps = loop.predict(stage, maps.split(256), Precision(random.device))

    def _learn_filters(self, convolution: nn.Conv2d, maps: Tensor, random: Randomness) -> None:
        filters, padded = convolution.weight, functional.pad(maps, [int(convolution.padding[0])] * 4)
        with random.initialising():
            coder = SparseAutoencoder(filters[0].numel(), len(filters), self.sparsity, self.sparsity_weight)
        coder.to(random.device)

        def batches() -> Iterator[loop.Batch]:
            while True:
                patches = cut_patches(padded, filters.shape[2], _PATCHES_PER_STEP, random)
                yield patches, patches

        optimizer = Adam(list(coder.parameters()), rate=0.01)
        loop.train(coder, batches(), coder.loss, [optimizer], Precision(random.device), self.pretrain_steps)
        convolution.load_state_dict({"weight": coder.encoder.weight.view(filters.shape), "bias": coder.encoder.bias})
