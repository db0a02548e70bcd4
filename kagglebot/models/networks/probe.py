"""Which distortions suit the data, judged in a fraction of a second by nearest neighbours.

Each of some training images looks for its neighbours among distorted copies of the others. If those still have its
label, the distortion keeps labels. Mirrored digits fail that test; mirrored aerial photographs pass it.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional

from kagglebot.models.base import ImageFold
from kagglebot.models.networks.augment import Distortions, Warp
from kagglebot.models.networks.batches import as_inputs

_ROWS = 1500
_SIDE = 32
_NEIGHBOURS = 3
_FULL = Distortions(rotation=17, zoom=0.17, shift=0.1, bend=0.04)

Map = Sequence[Sequence[float]]
_COS, _SIN = math.cos(math.radians(10)), math.sin(math.radians(10))
_TRIALS: dict[str, Sequence[Map]] = {
    "rotation": ([[_COS, -_SIN, 0], [_SIN, _COS, 0]], [[_COS, _SIN, 0], [-_SIN, _COS, 0]]),
    "zoom": ([[1.1, 0, 0], [0, 1.1, 0]], [[0.9, 0, 0], [0, 0.9, 0]]),
    "shift": ([[1, 0, 0.1], [0, 1, 0.1]], [[1, 0, -0.1], [0, 1, -0.1]]),
    "flip_horizontal": ([[-1, 0, 0], [0, 1, 0]],),
    "flip_vertical": ([[1, 0, 0], [0, -1, 0]],),
}


def probe(data: ImageFold, scale: float) -> Distortions:
    kept = skill_kept(data)
    kept = {**kept, "bend": min(kept["rotation"], kept["zoom"])}  # a bend turns and stretches each small part

    def amount(name: str) -> float:
        share = 1 if kept[name] > 0.7 else 0.5 if kept[name] > 0.5 else 0
        return round(getattr(_FULL, name) * scale * share, 3)

    flips = (kept[name] > 0.85 for name in ("flip_horizontal", "flip_vertical"))
    return Distortions(amount("rotation"), amount("zoom"), amount("shift"), amount("bend"), *flips)


@lru_cache(maxsize=1)
def skill_kept(data: ImageFold) -> dict[str, float]:
    """For each distortion, the neighbours' lead over guessing, as a part of their lead with no distortion."""
    rows = torch.linspace(0, len(data.truth) - 1, min(_ROWS, len(data.truth))).long().numpy()
    images, labels = as_inputs(torch.from_numpy(data.features[rows])), torch.from_numpy(data.truth[rows])
    if max(images.shape[2:]) > _SIDE:
        images = functional.adaptive_avg_pool2d(images, _SIDE)
    warp = Warp(images.shape[2], images.shape[3], "cpu")
    plain, same_label = _embed(images), labels[:, None] == labels
    class_weights = 1 / same_label.sum(dim=1) / len(labels.unique())  # or a common class would pass for skill

    def skill(copies: Sequence[Tensor]) -> float:
        likeness = torch.stack([plain @ copy.T for copy in copies]).amax(dim=0).fill_diagonal_(-2)
        agreement = same_label.gather(1, likeness.topk(_NEIGHBOURS).indices).float().mean(dim=1)
        return float(agreement @ class_weights) - 1 / len(labels.unique())

    def copies(maps: Sequence[Map]) -> list[Tensor]:
        return [_embed(warp(images, torch.tensor(one).float().expand(len(images), 2, 3))) for one in maps]

    baseline = max(skill([plain]), 1e-6)
    return {name: skill(copies(maps)) / baseline for name, maps in _TRIALS.items()}


def _embed(images: Tensor) -> Tensor:
    """Small, centred and of unit length, so that a dot product is a correlation."""
    flat = (functional.avg_pool2d(images, 2) if min(images.shape[2:]) >= 20 else images).flatten(1)
    return functional.normalize(flat - flat.mean(dim=1, keepdim=True), dim=1)
