"""The one training loop. It never reads a value back from the device, so a GPU never waits for it."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import torch
from torch import Tensor, nn

from kagglebot.models.networks.optimizers import Optimizer
from kagglebot.models.networks.precision import Precision
from kagglebot.models.networks.randomness import Randomness
from kagglebot.models.networks.replay import Replayed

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
    prepare: Callable[[Tensor, float | Tensor], Tensor] = lambda inputs, done: inputs,
    replay: Randomness | None = None,
) -> Tensor:
    """Take up to `steps` steps, with the rate falling to zero if `decay`. Returns the loss of each that was taken.

    `prepare` gets a batch's inputs and the fraction done. A network that does the very same at every step may be given
    its random numbers as `replay`, which is much faster on CUDA.
    """
    parameters = list(network.parameters())

    def learn(inputs: Tensor, targets: Tensor, done: float | Tensor) -> Tensor:
        inputs = prepare(inputs, done)
        with precision.autocast():
            outputs = network(inputs)
        for parameter in parameters:
            parameter.grad = None
        value = loss(outputs.float(), targets)
        (value * precision.loss_scale).backward()
        if precision.loss_scale != 1:
            for gradient in (parameter.grad for parameter in parameters if parameter.grad is not None):
                gradient.div_(precision.loss_scale).nan_to_num_(0, 0, 0)  # an overflow must not reach the weights
        for optimizer in optimizers:
            optimizer.step(1 - done if decay else 1)
        return value.detach()

    take = Replayed(learn, replay.generator) if replay and precision.device == "cuda" else learn
    losses = torch.empty(steps, device=precision.device)
    network.train()
    for step in range(steps):
        losses[step] = take(*next(batches), step / steps)
        if not keep_going(step + 1):
            return losses[: step + 1]
    return losses


@torch.no_grad()
def predict(network: nn.Module, batches: Iterable[Tensor], precision: Precision) -> Tensor:
    was_training = network.training
    network.eval()
    with precision.autocast():
        outputs = torch.cat([network(inputs).float() for inputs in batches])
    network.train(was_training)
    return outputs
