"""The one training loop. It never reads a value back from the device, so a GPU never waits for it."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import torch
from torch import Tensor, nn

from kagglebot.models.networks.optimizers import Optimizer
from kagglebot.models.networks.precision import Precision

Batch = tuple[Tensor, Tensor]
Loss = Callable[[Tensor, Tensor], Tensor]
"""From a batch's outputs and targets."""


def train(
    network: nn.Module,
    batches: Iterator[Batch],
    loss: Loss,
    optimizers: Sequence[Optimizer],
    precision: Precision,
    steps: int,
    decay: bool = True,
    keep_going: Callable[[int], bool] = lambda step: True,
) -> int:
    """Take up to `steps` steps, with the rate falling to zero if `decay`. Returns the number taken."""
    parameters = list(network.parameters())
    network.train()
    for step in range(steps):
        inputs, targets = next(batches)
        with precision.autocast():
            outputs = network(inputs)
        for parameter in parameters:
            parameter.grad = None
        (loss(outputs.float(), targets) * precision.loss_scale).backward()
        if precision.loss_scale != 1:
            for gradient in (parameter.grad for parameter in parameters if parameter.grad is not None):
                gradient.div_(precision.loss_scale).nan_to_num_(0, 0, 0)  # an overflow must not reach the weights
        for optimizer in optimizers:
            optimizer.step(1 - step / steps if decay else 1)
        if not keep_going(step + 1):
            return step + 1
    return steps


@torch.no_grad()
def predict(network: nn.Module, batches: Iterable[Tensor], precision: Precision) -> Tensor:
    was_training = network.training
    network.eval()
    with precision.autocast():
        outputs = torch.cat([network(inputs).float() for inputs in batches])
    network.train(was_training)
    return outputs
