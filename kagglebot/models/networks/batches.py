"""Batches of images, as bytes until the last moment."""

import math
from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor

from kagglebot.models.networks.loop import Batch
from kagglebot.models.networks.randomness import Randomness
from kagglebot.pictures import Pictures

_MOST_RESIDENT_BYTES = 5e8


class Supply:
    """Any rows of some images, on the device. If they are few enough, an accelerator keeps them all."""

    def __init__(self, pictures: Pictures, device: str) -> None:
        self._pictures, self._device, self._resident = pictures, device, None
        if device != "cpu" and math.prod(pictures.shape) <= _MOST_RESIDENT_BYTES:
            self._resident = torch.cat([torch.from_numpy(chunk).to(device) for chunk in pictures.chunks()])

    def __len__(self) -> int:
        return len(self._pictures)

    def __getitem__(self, rows: Tensor) -> Tensor:
        if self._resident is not None:
            return self._resident.index_select(0, rows)
        return torch.from_numpy(self._pictures[rows.cpu().numpy()]).to(self._device)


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


def training_batches(inputs: Supply | Tensor, targets: Tensor, size: int, random: Randomness) -> Iterator[Batch]:
    pick = partial(inputs.index_select, 0) if isinstance(inputs, Tensor) else inputs.__getitem__
    return ((pick(rows), targets.index_select(0, rows)) for rows in shuffled_rows(len(targets), size, random))
