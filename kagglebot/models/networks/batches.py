"""Batches that stay on the device. Images are kept there as bytes."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from kagglebot.models.networks.loop import Batch
from kagglebot.models.networks.randomness import Randomness


def as_inputs(images: Tensor) -> Tensor:
    return images.to(torch.float32).div_(255)


def channels_last(images: Tensor) -> Tensor:
    # Not contiguous(), which leaves a one-channel image's strides ambiguous, and so the slow layout in use.
    return torch.empty_like(images, memory_format=torch.channels_last).copy_(images)


def shuffled_rows(count: int, size: int, random: Randomness) -> Iterator[Tensor]:
    """For ever. An epoch's last rows share a batch with the next one's first, so none is dropped."""
    waiting = random.permutation(count)
    while True:
        while len(waiting) < size:
            waiting = torch.cat([waiting, random.permutation(count)])
        yield waiting[:size]
        waiting = waiting[size:]


def training_batches(
    images: Tensor, labels: Tensor, size: int, random: Randomness, distort: Callable[[Tensor, int], Tensor]
) -> Iterator[Batch]:
    for step, rows in enumerate(shuffled_rows(len(labels), size, random)):
        yield channels_last(distort(as_inputs(images.index_select(0, rows)), step)), labels.index_select(0, rows)
