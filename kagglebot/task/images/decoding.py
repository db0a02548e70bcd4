"""Decoding image files once, into arrays on disk."""

import hashlib
import io
import json
import math
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Lock

import numpy as np
from filelock import FileLock
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from kagglebot.arrays import Array
from kagglebot.machine import need_disk, usable_cores
from kagglebot.pictures import Stock
from kagglebot.progress import Advance, Report, Unpacking, ignore
from kagglebot.task.images.library import ImageFile
from kagglebot.workspace import make_private

USUAL_SIDE, SHARP_SIDE = 64, 224
MOST_PIXELS = 80_000_000
MOST_FILE_BYTES = 500_000_000
_TOO_MANY_PIXELS = f"it has over {MOST_PIXELS // 10**6} million pixels"
_MOST_SHARP_BYTES = 8e9
_FILES_STUDIED = 200
_FILES_AT_ONCE = 32
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_VERSION = 1
Shape = tuple[int, int, int]


@dataclass(frozen=True)
class Decoded:
    stock: Stock
    faults: dict[int, str]
    """Why each blank row could not be read."""
    faults_file: Path


@dataclass(frozen=True)
class Decoder:
    cache: Path = Path("data", ".decoded")
    """It holds the images of one competition."""
    sharp: bool = False
    """Whether to keep a larger copy too, for pretrained networks."""
    report: Report = ignore
    unpacking: Unpacking = nullcontext

    def decode(self, files: Sequence[ImageFile], side: int | None) -> Decoded:
        stamps = [(file.name, file.size, file.stamp) for file in files]
        folder = self.cache / hashlib.sha256(repr((_VERSION, side, self.sharp, stamps)).encode()).hexdigest()[:16]
        with self.unpacking(), FileLock(make_private(self.cache) / "lock"):
            with suppress(FileNotFoundError, ValueError, EOFError):
                return _stored(folder)
            shutil.rmtree(folder, ignore_errors=True)
            # The latest may be in use, by a run with other settings.
            for stale in sorted(self.cache.glob("*/"), key=lambda path: path.stat().st_mtime)[:-1]:
                shutil.rmtree(stale)
            folder.mkdir()
            self._write(folder, files, side or USUAL_SIDE)
            return _stored(folder)

    def _write(self, folder: Path, files: Sequence[ImageFile], side: int) -> None:
        faults, cores = {}, usable_cores()
        with ExitStack() as stack:
            reader, pool = _Reader(files, stack), stack.enter_context(ThreadPoolExecutor(cores))
            shapes, peak = _study(reader, files, side, self.sharp)
            need_disk(folder, len(files) * sum(map(math.prod, shapes.values())), "Decoding the images")
            arrays = [stack.enter_context((folder / f"{name}.npy").open("wb")) for name in shapes]
            for array, shape in zip(arrays, shapes.values(), strict=True):
                header = {"descr": "|u1", "fortran_order": False, "shape": (len(files), *shape)}
                np.lib.format.write_array_header_1_0(array, header)
            decode, row = partial(_decoded, reader, list(shapes.values()), max(side, SHARP_SIDE), peak), 0
            while row < len(files):
                self.report(Advance("decode images", row / len(files)))
                firsts = range(row, min(row + 4 * cores * _FILES_AT_ONCE, len(files)), _FILES_AT_ONCE)
                for some in pool.map(lambda first: list(map(decode, files[first : first + _FILES_AT_ONCE])), firsts):
                    for copies, fault in some:
                        for array, copy in zip(arrays, copies, strict=True):
                            array.write(copy)
                        if fault:
                            faults[row] = {"file": files[row].name, "fault": fault}
                        row += 1
        (folder / "unreadable.json").write_text(json.dumps(faults, indent=1))  # last, so it marks a finished folder
        self.report(Advance("decode images", 1))


def _stored(folder: Path) -> Decoded:
    listed = json.loads((faults_file := folder / "unreadable.json").read_bytes())
    stock = Stock(folder / "usual.npy", Stock(sharp) if (sharp := folder / "sharp.npy").exists() else None)
    if not stock.is_whole:
        raise ValueError("it has no rows")
    return Decoded(stock, {int(row): one["fault"] for row, one in listed.items()}, faults_file)


class _Reader:
    def __init__(self, files: Sequence[ImageFile], stack: ExitStack) -> None:
        paths = {file.path for file in files if file.entry}
        self._zips, self._lock = {path: stack.enter_context(zipfile.ZipFile(path)) for path in paths}, Lock()

    @contextmanager
    def opened(self, file: ImageFile) -> Iterator[Image.Image]:
        if file.size > MOST_FILE_BYTES:
            raise ValueError(f"it is over {MOST_FILE_BYTES // 10**6} MB")
        if file.entry:
            with self._lock:
                content = self._zips[file.path].read(file.entry)
        with Image.open(io.BytesIO(content) if file.entry else file.path, formats=_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise ValueError(_TOO_MANY_PIXELS)
            yield image


def _study(reader: _Reader, files: Sequence[ImageFile], side: int, sharp: bool) -> tuple[dict[str, Shape], float]:
    """The typical shape, shrunk to a square's area for each copy, and the value that is white in deep images."""
    sizes, channels, peak = [], 1, 0.0
    for file in files[:: 1 + len(files) // _FILES_STUDIED]:
        with suppress(Exception), reader.opened(file) as image:
            on_its_side = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
            sizes.append(image.size if on_its_side else image.size[::-1])
            channels = channels if Image.getmodebase(image.mode) == "L" and image.mode != "P" else 3
            peak = max(peak, float(np.nanmax(np.asarray(image)))) if _is_deep(image) else peak
    height, width = np.median(sizes or [(side, side)], axis=0)
    own_side, stretch = math.sqrt(height * width), math.sqrt(np.clip(height / width, 1 / 4, 4))
    sides = {"usual": min(own_side, side)}
    largest = min(own_side, SHARP_SIDE, math.sqrt(_MOST_SHARP_BYTES / channels / len(files)))
    if sharp and largest > 1.25 * side:
        sides["sharp"] = largest
    shapes = {
        name: (channels, max(round(one * stretch), 8), max(round(one / stretch), 8)) for name, one in sides.items()
    }
    return shapes, peak or 2**16 - 1


def _decoded(
    reader: _Reader, shapes: list[Shape], least_side: int, peak: float, file: ImageFile
) -> tuple[list[bytes], str | None]:
    try:
        with reader.opened(file) as image:
            image.draft(None, (least_side, least_side))  # a JPEG can skip the detail that would be thrown away
            ImageOps.exif_transpose(image, in_place=True)
            flat = _flattened(image, peak).convert("L" if shapes[0][0] == 1 else "RGB")
        return [_planes(flat, shape).tobytes() for shape in shapes], None
    except Image.DecompressionBombError:  # Pillow's own limit, which lies above ours
        fault = _TOO_MANY_PIXELS
    except UnidentifiedImageError:
        fault = "it is not an image"
    except Exception as error:  # each format's decoder has its own
        fault = str(error) or type(error).__name__
    return [bytes(math.prod(shape)) for shape in shapes], fault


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
