"""From image files of any size and mode to bytes of one shape."""

import io
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from kagglebot.arrays import Array

SHARP_SIDE = 224
MOST_PIXELS = 80_000_000
_TOO_MANY_PIXELS = f"it has over {MOST_PIXELS // 10**6} million pixels"
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
Shape = tuple[int, int, int]
Source = str | bytes | Exception
"""A file's path, its content, or why that could not be had."""


@dataclass(frozen=True)
class Conversion:
    shapes: list[Shape]
    """Of each copy, the smallest first."""
    least_side: int
    peak: float
    """The value that is white in deep images."""

    @classmethod
    def suiting(cls, sample: Iterable[Source], side: int, sharp_side: float) -> Self:
        """To the typical shape, shrunk to the area of a square of each side."""
        sizes, channels, peak = [], 1, 0.0
        for source in sample:
            with suppress(Exception), _opened(source) as image:
                on_its_side = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
                sizes.append(image.size if on_its_side else image.size[::-1])
                channels = channels if Image.getmodebase(image.mode) == "L" and image.mode != "P" else 3
                peak = max(peak, float(np.nanmax(np.asarray(image)))) if _is_deep(image) else peak
        height, width = np.median(sizes or [(side, side)], axis=0)
        own_side, stretch = math.sqrt(height * width), math.sqrt(np.clip(height / width, 1 / 4, 4))
        sides = [min(own_side, side)] + [min(own_side, sharp_side)] * (min(own_side, sharp_side) > 1.25 * side)
        shapes = [(channels, max(round(one * stretch), 8), max(round(one / stretch), 8)) for one in sides]
        return cls(shapes, max(side, SHARP_SIDE), peak or 2**16 - 1)

    def __call__(self, sources: list[Source]) -> list[tuple[list[bytes], str | None]]:
        """Each one's copies, which are blank if it has a fault."""
        return list(map(self._converted, sources))

    def _converted(self, source: Source) -> tuple[list[bytes], str | None]:
        try:
            with _opened(source) as image:
                image.draft(None, (self.least_side,) * 2)  # a JPEG can skip the detail that would be thrown away
                ImageOps.exif_transpose(image, in_place=True)
                flat = _flattened(image, self.peak).convert("L" if self.shapes[0][0] == 1 else "RGB")
            return [_planes(flat, shape).tobytes() for shape in self.shapes], None
        except Image.DecompressionBombError:  # Pillow's own limit, which lies above ours
            fault = _TOO_MANY_PIXELS
        except UnidentifiedImageError:
            fault = "it is not an image"
        except Exception as error:  # each format's decoder has its own
            fault = str(error) or type(error).__name__
        return [bytes(math.prod(shape)) for shape in self.shapes], fault


@contextmanager
def _opened(source: Source) -> Iterator[Image.Image]:
    if isinstance(source, Exception):
        raise source
    with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, formats=_FORMATS) as image:
        if image.width * image.height > MOST_PIXELS:
            raise ValueError(_TOO_MANY_PIXELS)
        yield image


def _is_deep(image: Image.Image) -> bool:
    """Whether a pixel has over 8 bits, which converting would clip."""
    return image.mode.startswith(("I", "F"))


def _flattened(image: Image.Image, peak: float) -> Image.Image:
    """With 8 bits a channel, and on white as a viewer shows it."""
    if _is_deep(image):
        scaled = np.nan_to_num(np.asarray(image, np.float32)) * (255 / peak)
        return Image.fromarray(scaled.round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image


def _planes(image: Image.Image, shape: Shape) -> Array:
    resized = image.resize((shape[2], shape[1]), Image.Resampling.BILINEAR, reducing_gap=3)
    return np.atleast_3d(np.asarray(resized)).transpose(2, 0, 1)
