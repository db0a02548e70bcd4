"""Random distortions of a whole batch, on its device, in one resampling."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from kagglebot.models.networks.randomness import Randomness

_KNOTS = 4
"""Along each side of an image: the points that an elastic bend moves independently."""


@dataclass(frozen=True)
class Distortions:
    """The largest of each kind: degrees of rotation, and zoom, shift and bend as parts of the image's size."""

    rotation: float = 0
    zoom: float = 0
    shift: float = 0
    bend: float = 0
    flip_horizontal: bool = False
    flip_vertical: bool = False


class Warp:
    """Applies an affine map (images × 2 × 3, over coordinates from -1 to 1) to each image.

    A map may have a further column for each knot, which says how far that knot moves.
    """

    def __init__(self, height: int, width: int, device: str) -> None:
        down, across = ((torch.arange(side, device=device) * 2 + 1) / side - 1 for side in (height, width))
        ones = torch.ones(height * width, device=device)
        points = torch.stack([across.repeat(height), down[:, None].expand(-1, width).flatten(), ones])
        knots = torch.eye(_KNOTS**2).view(1, -1, _KNOTS, _KNOTS)
        reach = functional.interpolate(knots, (height, width), mode="bicubic").view(_KNOTS**2, -1)
        self._basis = torch.cat([points, reach.to(device)])
        self._edge = torch.stack([across[-1], down[-1]]).view(2, 1, 1)

    def __call__(self, images: Tensor, maps: Tensor) -> Tensor:
        grid = (maps.flatten(0, 1) @ self._basis[: maps.shape[2]]).view(len(images), 2, *images.shape[2:])
        if images.device.type == "mps":  # it has no border padding
            grid, padding = grid.clamp(-self._edge, self._edge), "zeros"
        else:
            padding = "border"
        return functional.grid_sample(images, grid.permute(0, 2, 3, 1), padding_mode=padding, align_corners=False)


class Augment:
    def __init__(self, distortions: Distortions, height: int, width: int, random: Randomness) -> None:
        self.distortions = distortions
        self.random = random
        self._warp = Warp(height, width, random.device)
        self._aspect = height / width

    def __call__(self, images: Tensor, strength: float | Tensor) -> Tensor:
        most = self.distortions
        if most == Distortions():
            return images
        draws = self.random.uniform(8, len(images)) * 2 - 1
        angle = draws[0] * (math.radians(most.rotation) * strength)
        shear = draws[1] * (math.radians(most.rotation) * strength / 2)
        zoom_across, zoom_down = 1 + draws[2:4] * (most.zoom * strength)
        shift_across, shift_down = draws[4:6] * (2 * most.shift * strength)
        cos, sin = angle.cos(), angle.sin()
        across = torch.stack([cos * zoom_across, (shear - sin) * self._aspect, shift_across], dim=1)
        down = torch.stack([sin / self._aspect, cos * zoom_down, shift_down], dim=1)
        if most.flip_horizontal:
            across = torch.where(draws[6, :, None] < strength - 1, -across, across)
        if most.flip_vertical:
            down = torch.where(draws[7, :, None] < strength - 1, -down, down)
        maps = torch.stack([across, down], dim=1)
        if most.bend:
            bends = (self.random.uniform(len(images), 2, _KNOTS**2) * 2 - 1) * (2 * most.bend * strength)
            maps = torch.cat([maps, bends], dim=2)
        return self._warp(images, maps)

    def views(self, images: Tensor) -> Iterator[Tensor]:
        """The images, then two fixed distortions of them. Averaging over the three predicts better than one."""
        yield images
        most = self.distortions
        for zoom, flip in ((1 - 0.4 * most.zoom, most.flip_horizontal), (1 + 0.4 * most.zoom, False)):
            if zoom != 1 or flip:
                affine = torch.tensor([[-zoom if flip else zoom, 0, 0], [0, zoom, 0]], device=images.device)
                yield self._warp(images, affine.expand(len(images), 2, 3))
