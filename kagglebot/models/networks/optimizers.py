"""Optimisers. torch.optim has neither this RMSprop nor Muon for filters, and takes a second to import."""

from collections.abc import Sequence
from typing import Protocol

import torch
from torch import Tensor


class Optimizer(Protocol):
    def step(self, scale: float | Tensor) -> None:
        """Update the parameters from their gradients, at `scale` times the learning rate."""


def _gradients(parameters: Sequence[Tensor]) -> list[Tensor]:
    return [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]


class RmsProp:
    """As the classic Theano models have it, with epsilon inside the root. PyTorch's is outside."""

    def __init__(self, parameters: Sequence[Tensor], rate: float, rho: float = 0.9, epsilon: float = 1e-6) -> None:
        self.parameters = list(parameters)
        self.rate, self.rho, self.epsilon = rate, rho, epsilon
        self.squares = [torch.zeros_like(p) for p in parameters]

    @torch.no_grad()
    def step(self, scale: float | Tensor) -> None:
        self.move(_gradients(self.parameters), scale)

    def move(self, directions: list[Tensor], scale: float | Tensor) -> None:
        gradients = _gradients(self.parameters)
        torch._foreach_mul_(self.squares, self.rho)
        torch._foreach_addcmul_(self.squares, gradients, gradients, 1 - self.rho)
        sizes = torch._foreach_add(self.squares, self.epsilon)
        torch._foreach_rsqrt_(sizes)
        if isinstance(scale, Tensor):  # reading it would wait for the device
            torch._foreach_mul_(sizes, scale)
            scale = 1
        torch._foreach_addcmul_(self.parameters, directions, sizes, -self.rate * scale)


class Adam(RmsProp):
    """RMSprop along a running mean of the gradients, corrected for starting at zero."""

    def __init__(
        self, parameters: Sequence[Tensor], rate: float, momentum: float = 0.9, weight_decay: float = 0
    ) -> None:
        super().__init__(parameters, rate, rho=0.99, epsilon=1e-14)
        self.momentum, self.weight_decay = momentum, weight_decay
        self.means = [torch.zeros_like(p) for p in parameters]
        self.steps: int | Tensor = parameters[0].new_zeros(()) if parameters[0].is_cuda else 0  # so that a graph counts

    @torch.no_grad()
    def step(self, scale: float | Tensor) -> None:
        self.steps += 1
        if self.weight_decay:
            torch._foreach_mul_(self.parameters, 1 - self.weight_decay * self.rate * scale)
        torch._foreach_lerp_(self.means, _gradients(self.parameters), 1 - self.momentum)
        self.move(self.means, scale * (1 - self.rho**self.steps) ** 0.5 / (1 - self.momentum**self.steps))


class Muon:
    """Orthogonalised momentum, for filters that batch norm follows. After Keller Jordan's cifar10-airbench."""

    def __init__(self, filters: Sequence[Tensor], rate: float, dtype: torch.dtype, momentum: float = 0.6) -> None:
        self.filters = list(filters)
        self.rate, self.dtype, self.momentum = rate, dtype, momentum
        self.velocities = [torch.zeros_like(p) for p in filters]

    @torch.no_grad()
    def step(self, scale: float | Tensor) -> None:
        step = self.rate * scale
        for weights, gradient, velocity in zip(self.filters, _gradients(self.filters), self.velocities, strict=True):
            velocity.mul_(self.momentum).add_(gradient)
            ahead = gradient.add(velocity, alpha=self.momentum).permute(0, 2, 3, 1)  # its order in memory
            update = self._orthogonalise(ahead.flatten(1)).reshape(ahead.shape).permute(0, 3, 1, 2)
            # Batch norm ignores the filters' size, so holding it still leaves the rate in charge of the step.
            weights.mul_(len(weights) ** 0.5 / weights.norm()).sub_(update * step)

    def _orthogonalise(self, matrix: Tensor) -> Tensor:
        """Three Newton-Schulz steps bring the singular values near enough to 1."""
        if len(matrix) > matrix.shape[1]:
            return self._orthogonalise(matrix.T).T
        matrix = (matrix / (matrix.norm() + 1e-7)).to(self.dtype)
        for _ in range(3):
            gram = matrix @ matrix.T
            matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
        return matrix
