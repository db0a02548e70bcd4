"""Running waves of jobs and trials as Ray tasks."""

import time
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from kagglebot.cluster.worker import Shipment, unscored, work_on
from kagglebot.errors import InputError
from kagglebot.models.base import Model
from kagglebot.options import Device
from kagglebot.own_code import files_of
from kagglebot.progress import Note, Report
from kagglebot.task.table import Table
from kagglebot.task.task import Task
from kagglebot.training.bench import Result, Work
from kagglebot.training.budget import Budget
from kagglebot.training.recipes import Recipe, own_paths
from kagglebot.training.runner import Runner, Watch
from kagglebot.training.store import Store

# Ray would retry with no thought for the budget, and give each GPU task a new process.
_TASK = ray.remote(max_retries=0, max_calls=0)(work_on)
_OVERRUN = 0.06
"""The part of the budget after whose end a task is given up."""


def cluster_device(asked: Device) -> str:
    has_gpus = bool(_nodes("cuda"))
    if asked is Device.MPS or (asked is Device.CUDA and not has_gpus):
        raise InputError(f"The Ray cluster has no {asked} device. Use --device auto or cpu.")
    return "cuda" if has_gpus and asked is not Device.CPU else "cpu"


class RayRunner(Runner):
    def __init__(self, task: Task, store: Store, device: str, recipe: Recipe, budget: Budget, report: Report) -> None:
        super().__init__(task, store, device)
        self.local_device = "cpu"
        self._recipe, self._budget, self._report = recipe, budget, report
        self._derived: dict[str, Any] = {}

    def lanes(self, model: Model) -> int:
        nodes = _nodes(self.device_for(model))
        if self.device_for(model) == "cuda":
            lanes = sum(min(cpus, gpus) for cpus, gpus in nodes)
        else:
            lanes = sum(self._lanes_on(cpus, model) for cpus, _ in nodes)
        return min(lanes, self.task.split.count + isinstance(self.task.features, Table))  # a table also has a refit

    @cached_property
    def _shipment(self) -> Shipment:
        paths = [path for entry in self._recipe.entries for path in own_paths(entry.model)]
        features, metric = self.task.features, replace(self.task.metric, compare=unscored, own=None)
        features = replace(features, derived={}) if isinstance(features, Table) else features.portable()
        task = replace(
            self.task, features=features, targets=tuple(replace(one, metric=metric) for one in self.task.targets)
        )
        return Shipment(ray.put(task), ray.put(files_of(paths)), self._derived)

    def _execute(
        self, model: Model, works: Sequence[Work[Result]], lanes: int, watch: Watch
    ) -> Generator[tuple[int, Result], None, None]:
        began, device = time.monotonic(), self.device_for(model)
        if isinstance(table := self.task.features, Table):
            self._derived.update(
                {name: ray.put(one) for name, one in table.derived.items() if name not in self._derived}
            )
        threads, shipment = self._threads(model, lanes), self._shipment
        task = _TASK.options(num_cpus=threads, num_gpus=int(device == "cuda"))
        places = {
            task.remote(work, model, shipment, device, threads, watch.seconds_left()): place
            for place, work in enumerate(works)
        }
        try:
            while places and self._budget.left > -_OVERRUN * self._budget.seconds:
                for ended in ray.wait(list(places), timeout=0.25)[0]:
                    place = places.pop(ended)
                    try:
                        yield place, ray.get(ended)
                    except RayTaskError as error:
                        raise RuntimeError(str(error.cause) or type(error.cause).__name__) from None
                    except RayError as error:
                        self._report(Note(f"Ray lost a job of {model.name} ({type(error).__name__})."))
                for place in places.values():  # an estimate, since a task says nothing until it ends
                    watch.hear(place, min((time.monotonic() - began) / max(watch.expected, 1e-3), 0.99))
        finally:
            for waiting in places:
                ray.cancel(waiting, force=True)

    def _threads(self, model: Model, lanes: int) -> int:
        """The most that let so many tasks run at once, on any node."""
        if not (nodes := _nodes(self.device_for(model))):
            raise RuntimeError("the Ray cluster has no node that could run it")
        cpus = [cpus for cpus, _ in nodes]
        if self.device_for(model) == "cuda":
            return max(min(cpus // gpus for cpus, gpus in nodes), 1)
        return max((one for one in range(1, min(cpus) + 1) if sum(own // one for own in cpus) >= lanes), default=1)


def _nodes(device: str) -> list[tuple[int, int]]:
    """The CPUs and GPUs of each living node that has that device."""
    owned = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    nodes = [(int(one.get("CPU", 0)), int(one.get("GPU", 0))) for one in owned]
    return [(cpus, gpus) for cpus, gpus in nodes if cpus and (gpus or device == "cpu")]
