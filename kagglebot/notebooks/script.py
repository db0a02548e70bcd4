"""A notebook's one source file: this very package, the user's own code and an order, packed into a short script."""

import base64
import io
import json
import lzma
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from kagglebot import __version__
from kagglebot.errors import InputError
from kagglebot.hosts.kernels import Needs
from kagglebot.models.base import Model
from kagglebot.notebooks.order import Order, Prediction, Training
from kagglebot.own_code import files_of, is_import_path
from kagglebot.task.files import tables_with
from kagglebot.task.task import Task
from kagglebot.training.recipes import own_paths
from kagglebot.venue import Venue

MOST_BYTES = 950_000
"""Kaggle refuses a source of 1 MB."""
_MOST_UNPACKED_BYTES = 30 * MOST_BYTES
_FIRST_WORDS = "# kagglebot notebook: "
_TEMPLATE = '''{first_line}
# Written by kagglebot {version}. The text below is a zip of its source, any code of yours, and what to train.
import base64, io, lzma, sys, tempfile, zipfile

PACKED = """
{packed}"""

with tempfile.TemporaryDirectory() as folder:
    zipfile.ZipFile(io.BytesIO(lzma.decompress(base64.b64decode(PACKED)))).extractall(folder)
    sys.path.insert(0, folder)
    from kagglebot.notebooks.inside import main

    main(folder)
'''


def write_script(
    venue: Venue,
    task: Task,
    work: Training | Prediction,
    models: Sequence[Model],
    gpu: bool,
    internet: bool,
    seconds: float,
) -> bytes:
    """The same bytes for the same work, so that they can stand for a submission."""
    inputs, hints = _Inputs(venue, [target.name for target in task.targets]), venue.hints
    hints = replace(
        hints,
        root=Path(),
        folds=hints.folds and inputs.carried(hints.root / hints.folds),
        extra_data=hints.extra_data and tuple(inputs.place(Path(one)) for one in venue.extra_places() or ()),
    )
    key = venue.competition.key
    order = Order(competition=key, metric_name=venue.host.metric_name(), hints=hints, use_gpu=gpu, work=work)
    paths = [path for model in models for path in own_paths(model)]
    paths += [hints.metric] if hints.metric and is_import_path(hints.metric) else []
    package = Path(__file__).parents[1]
    files = {f"kagglebot/{file.relative_to(package).as_posix()}": file.read_bytes() for file in package.rglob("*.py")}
    files |= {f"workspace/{name}": content for name, content in (files_of(paths) | inputs.files).items()}
    for name, content in files_of(paths).items():
        if venue.notebooks.kernels.client.redact(text := content.decode(errors="replace")) != text:
            raise InputError(f"{name} holds your Kaggle credentials, and would go into the notebook. Move them out.")
    needs = Needs(key, gpu, internet, tuple(sorted(inputs.datasets)), round(seconds))
    script = _TEMPLATE.format(
        first_line=_FIRST_WORDS + json.dumps(asdict(needs)),
        version=__version__,
        packed=_packed(files | {"order.json": order.model_dump_json().encode()}),
    )
    if len(script) > MOST_BYTES:
        raise _too_large(
            max((name for name in files if name.startswith("workspace/")), key=lambda one: len(files[one]))
        )
    return script.encode()


def needs_of(script: bytes) -> Needs | None:
    """None if it is not a script of ours."""
    first_line = script.partition(b"\n")[0].decode(errors="replace")
    try:
        return Needs(**json.loads(first_line.removeprefix(_FIRST_WORDS)))
    except (ValueError, TypeError):
        return None


class _Inputs:
    """Where the notebook will find the files that settings name."""

    def __init__(self, venue: Venue, targets: list[str]) -> None:
        self._targets = targets
        self._data, self._datasets = venue.workspace.data(venue.competition.key), venue.workspace.dataset("", "")
        self.files: dict[str, bytes] = {}
        self.datasets: set[str] = set()

    def place(self, path: Path) -> str:
        if path.is_relative_to(self._data):
            return f"competition/{path.relative_to(self._data).as_posix()}"
        if path.is_relative_to(self._datasets):
            self.datasets.add("/".join(path.relative_to(self._datasets).parts[:2]))
            return f"datasets/{path.relative_to(self._datasets).as_posix()}"
        return self.carried(path)

    def carried(self, path: Path) -> str:
        name = f".inputs/{len(self.files)}/{path.name}"
        tables = [path] if path.is_file() else tables_with(path, self._targets)
        if sum(table.stat().st_size for table in tables) > _MOST_UNPACKED_BYTES:
            raise _too_large(path.name)
        self.files |= {(name / table.relative_to(path)).as_posix(): table.read_bytes() for table in tables}
        return f"workspace/{name}"


def _too_large(name: str) -> InputError:
    return InputError(
        f"With {Path(name).name}, the notebook would pass Kaggle's limit of 1 MB of source. Upload extra rows as a "
        "private Kaggle data set and name that in `extra_data`, or train with --on local."
    )


def _packed(files: dict[str, bytes]) -> str:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # or Windows would give other bytes
            archive.writestr(entry, files[name])
    return base64.encodebytes(lzma.compress(packed.getvalue())).decode()
