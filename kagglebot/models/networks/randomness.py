"""Random numbers that belong to one job, so that jobs in parallel threads stay repeatable."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import torch
from torch import Tensor, nn

_GLOBAL_GENERATOR = Lock()


class Randomness:
    def __init__(self, seed: int, device: str) -> None:
        self.seed = seed
        self.device = device
        self.generator = torch.Generator(device).manual_seed(seed)

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.generator, device=self.device)

    def integers(self, below: int, count: int) -> Tensor:
        return torch.randint(below, (count,), generator=self.generator, device=self.device)

    def permutation(self, count: int) -> Tensor:
        return torch.randperm(count, generator=self.generator, device=self.device)

    @contextmanager
    def initialising(self) -> Iterator[None]:
        """PyTorch's layers draw their first weights from its global generator, so jobs take turns with it."""
        with _GLOBAL_GENERATOR, torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed)
            yield


class Dropout(nn.Module):
    """Inverted dropout, drawn from the job's own numbers."""

    def __init__(self, rate: float, random: Randomness) -> None:
        super().__init__()
        self.rate = rate
        self.random = random

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return inputs
        return inputs * (self.random.uniform(*inputs.shape) >= self.rate) / (1 - self.rate)
