"""Decoding image files once, into arrays on disk."""

import hashlib
import json
import math
import shutil
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from filelock import FileLock
from joblib import Parallel, delayed

from kagglebot.machine import need_disk, usable_cores
from kagglebot.pictures import Stock
from kagglebot.progress import Advance, Report, Unpacking, ignore
from kagglebot.task.images.conversion import SHARP_SIDE, Conversion, Source
from kagglebot.task.images.library import ImageFile
from kagglebot.workspace import make_private

USUAL_SIDE = 64
MOST_FILE_BYTES = 500_000_000
_MOST_SHARP_BYTES = 8e9
_FILES_STUDIED = 200
_BYTES_A_TASK = 4e6
_FILES_FOR_PROCESSES = 5000
"""Small images hold the interpreter's lock for most of their decoding, but processes take a moment to start."""
_VERSION = 1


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
                shutil.rmtree(stale, ignore_errors=True)  # Windows keeps a file that is open
            folder.mkdir(exist_ok=True)
            self._write(folder, files, side or USUAL_SIDE)
            return _stored(folder)

    def _write(self, folder: Path, files: Sequence[ImageFile], side: int) -> None:
        faults, cores = {}, usable_cores()
        with ExitStack() as stack:
            zips = {
                path: stack.enter_context(zipfile.ZipFile(path)) for path in {one.path for one in files if one.entry}
            }
            source = partial(_source, zips)
            sharp_side = self.sharp * min(SHARP_SIDE, math.sqrt(_MOST_SHARP_BYTES / 3 / len(files)))
            convert = Conversion.suiting(map(source, files[:: 1 + len(files) // _FILES_STUDIED]), side, sharp_side)
            size = sum(map(math.prod, convert.shapes))
            need_disk(folder, len(files) * size, "Decoding the images")
            arrays = []
            for name, shape in zip(("usual.npy", "sharp.npy"), convert.shapes, strict=False):
                arrays.append(stack.enter_context((folder / name).open("wb")))
                header = {"descr": "|u1", "fortran_order": False, "shape": (len(files), *shape)}
                np.lib.format.write_array_header_1_0(arrays[-1], header)
            backend = "loky" if len(files) > _FILES_FOR_PROCESSES else "threading"
            parallel = stack.enter_context(Parallel(cores, backend=backend, batch_size=1))
            step, row = math.ceil(_BYTES_A_TASK / (size + np.mean([file.size for file in files]))), 0
            while row < len(files):  # a few tasks at a time, so that results never pile up
                self.report(Advance("decode images", row / len(files)))
                parts = (
                    files[first : first + step] for first in range(row, min(row + 4 * cores * step, len(files)), step)
                )
                for copies, fault in chain(*parallel(delayed(convert)(list(map(source, part))) for part in parts)):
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


def _source(zips: dict[str, zipfile.ZipFile], file: ImageFile) -> Source:
    if file.size > MOST_FILE_BYTES:
        return ValueError(f"it is over {MOST_FILE_BYTES // 10**6} MB")
    try:
        return zips[file.path].read(file.entry) if file.entry else file.path
    except Exception as error:  # a wrong checksum, a password or an exotic compression
        return error
