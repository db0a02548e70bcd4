"""What a Ray worker does with a task."""

import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kagglebot.models.base import Context, Model
from kagglebot.models.tables.base import TableModel
from kagglebot.own_code import load
from kagglebot.task.table import Table
from kagglebot.training.bench import Bench, Result, Work
from kagglebot.training.recipes import own_paths
from kagglebot.training.runner import blas_threads


@dataclass(frozen=True)
class Shipment:
    """References to what the object store holds, once for the whole run."""

    task: Any
    own_files: Any
    derived: dict[str, Any]


@dataclass(frozen=True)
class _Unpacked:
    bench: Bench
    folder: TemporaryDirectory[str]
    loaded: set[str]


_KNOWN: dict[object, _Unpacked] = {}
"""The run that this process serves, so that it unpacks the data once."""


def unscored(truth: object, answers: object) -> float:
    """Stands for the metric, which workers never need, and which may be the user's own."""
    raise LookupError("a worker has no metric")


def work_on(work: Work[Result], model: Model, shipment: Shipment, device: str, threads: int, seconds: float) -> Result:
    import ray

    due = time.monotonic() + seconds
    if shipment.task not in _KNOWN:
        _KNOWN.clear()
        folder = TemporaryDirectory()
        for name, content in ray.get(shipment.own_files).items():
            Path(folder.name, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder.name, name).write_bytes(content)
        _KNOWN[shipment.task] = _Unpacked(Bench(ray.get(shipment.task)), folder, set())
    known, bench = _KNOWN[shipment.task], _KNOWN[shipment.task].bench
    for path in set(own_paths(model)) - known.loaded:
        load(path, Path(known.folder.name))
        known.loaded.add(path)
    if isinstance(table := bench.task.features, Table) and isinstance(model, TableModel):
        table.derived.update(
            {name: ray.get(one) for name, one in shipment.derived.items() if name not in table.derived}
        )
        model.prepare(table, seconds, device)
    with blas_threads(threads):
        return work(bench, Context(device, threads, tick=lambda fraction: time.monotonic() < due))
