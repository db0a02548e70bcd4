"""Running jobs on this machine."""

import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import cached_property, partial
from threading import Event
from typing import TypeVar

import numpy as np

from kagglebot.models.base import Context, FoldData, Model, Pace
from kagglebot.task.task import Task
from kagglebot.training.folds import assign_folds, fold_data
from kagglebot.training.store import Job, JobResult, Store

Result = TypeVar("Result")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Runner:
    """Runs a wave of jobs at a time, each in a thread of its own, so that they share the data."""

    def __init__(self, task: Task, store: Store, device: str, cores: int | None = None) -> None:
        self.task = task
        self.store = store
        self.device = device
        self.cores = cores or usable_cores()
        self.folds = assign_folds(task)
        self._abandoned = Event()

    @cached_property
    def first_fold(self) -> FoldData:
        return fold_data(self.task, self.folds, 0)

    def device_for(self, model: Model) -> str:
        return self.device if model.uses_accelerator else "cpu"

    def lanes(self, model: Model) -> int:
        """Jobs in a wave. Small models use a second core far better as a second job than as a second thread."""
        return min(self.cores, 2) if self.device_for(model) == "cpu" else 1

    def measure(self, model: Model, seconds: float) -> Pace:
        """Time a short trial under the load of a whole wave."""
        lanes = self.lanes(model)
        trial = partial(model.measure, self.first_fold, self._context(model, lanes), seconds)
        return max(self._together([trial] * lanes), key=lambda pace: pace.seconds(model.size))

    def run(self, jobs: Sequence[Job], keep_going: Callable[[Job, float], bool]) -> list[JobResult]:
        """`keep_going` hears each job's progress, and returns False to cut it short."""
        return self._together([partial(self._run, job, len(jobs), keep_going) for job in jobs])

    def _run(self, job: Job, lanes: int, keep_going: Callable[[Job, float], bool]) -> JobResult:
        if stored := self.store.load(job):
            return replace(stored, facts={**stored.facts, "reused": True})
        began, cut_at = time.monotonic(), None

        def tick(fraction: float) -> bool:
            nonlocal cut_at
            if self._abandoned.is_set():
                raise InterruptedError
            if not keep_going(job, fraction) and fraction < 1:
                cut_at = fraction
            return cut_at is None

        seed = int(np.random.SeedSequence([job.seed, job.fold]).generate_state(1)[0])
        context = replace(self._context(job.model, lanes), seed=seed, tick=tick)
        fit = job.model.fit(fold_data(self.task, self.folds, job.fold), context)
        if not (np.isfinite(fit.validation).all() and np.isfinite(fit.test).all()):
            raise ArithmeticError("its predictions are not finite")
        facts = {**fit.facts, "device": context.device, "seconds": time.monotonic() - began, "cut_at": cut_at}
        result = JobResult(fit.validation.astype(np.float32), fit.test.astype(np.float32), facts)
        if cut_at is None:  # the key promises the whole schedule
            self.store.save(job, result)
        return result

    def _context(self, model: Model, lanes: int) -> Context:
        return Context(device=self.device_for(model), threads=max(1, self.cores // lanes))

    def _together(self, calls: Sequence[Callable[[], Result]]) -> list[Result]:
        self._abandoned.clear()
        with ThreadPoolExecutor(len(calls)) as pool:
            futures = [pool.submit(call) for call in calls]
            try:
                for future in as_completed(futures):
                    future.result()
            except BaseException:  # Ctrl-C too: the other jobs stop at their next step
                self._abandoned.set()
                raise
        return [future.result() for future in futures]
