"""Running jobs on this machine."""

import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from threading import Event
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from kagglebot.machine import usable_cores
from kagglebot.models.base import Context, Fit, ImageFold, Model
from kagglebot.models.devices import gpu_count
from kagglebot.models.tables.base import TableModel
from kagglebot.models.tables.lessons import Subject, subjects_of
from kagglebot.task.table import Table
from kagglebot.task.task import Task
from kagglebot.training.folds import image_fold, table_fold
from kagglebot.training.store import Job, JobResult, Store

_SMALL_TABLE_CELLS = 5_000_000
_HUGE_TABLE_CELLS = 30_000_000
_JOBS_ON_A_GPU = 5
Result = TypeVar("Result")


@lru_cache(maxsize=1)
def _blas_libraries(modules_loaded: int) -> ThreadpoolController:
    """Finding them is slow, and only an import can add one."""
    return ThreadpoolController().select(user_api="blas")


class Runner:
    """Runs a wave of jobs at a time, each in a thread of its own, so that they share the data."""

    def __init__(self, task: Task, store: Store, device: str, cores: int | None = None) -> None:
        self.task = task
        self.store = store
        self.device = device
        self.cores = cores or usable_cores()
        self._abandoned = Event()

    @cached_property
    def first_image_fold(self) -> ImageFold:
        return image_fold(self.task, 0)

    @cached_property
    def subjects(self) -> list[Subject]:
        return subjects_of(self.task.targets)

    def device_for(self, model: Model) -> str:
        return model.device_among(self.device, len(self.task.split.folds))

    def lanes(self, model: Model) -> int:
        """Jobs in a wave. Small models use a second core far better as a second job than as a second thread."""
        cells = self.task.features.cells if isinstance(self.task.features, Table) else _SMALL_TABLE_CELLS
        if model.runs_alone or self.device_for(model) == "mps" or cells > _HUGE_TABLE_CELLS:
            return 1
        if self.device_for(model) == "cuda":
            return gpu_count() * (_JOBS_ON_A_GPU if model.replayable and cells <= _SMALL_TABLE_CELLS else 1)
        return 1 if model.fills_the_cpu else min(self.cores, 6 if cells < _SMALL_TABLE_CELLS else 2)

    def run(self, jobs: Sequence[Job], keep_going: Callable[[Job, float], bool]) -> list[JobResult]:
        """`keep_going` hears each job's progress, and returns False to cut it short."""
        return self.together([partial(self._run, job, len(jobs), lane, keep_going) for lane, job in enumerate(jobs)])

    def _run(self, job: Job, lanes: int, lane: int, keep_going: Callable[[Job, float], bool]) -> JobResult:
        if stored := self.store.load(job.key):
            return stored
        began, cut_at = time.monotonic(), None

        def tick(fraction: float) -> bool:
            nonlocal cut_at
            self._go_on(fraction)
            if not keep_going(job, fraction) and fraction < 1:
                cut_at = fraction
            return cut_at is None

        seed = int(np.random.SeedSequence([job.seed, job.fold % 2**32]).generate_state(1)[0])
        context = replace(self.context(job.model, lanes, lane), seed=seed, tick=tick)
        fit = self._fit(job, context)
        if not (np.isfinite(fit.validation).all() and np.isfinite(fit.test).all()):
            raise ArithmeticError("its predictions are not finite")
        facts = {**fit.facts, "device": context.device, "seconds": time.monotonic() - began, "cut_at": cut_at}
        result = JobResult(fit.validation.astype(np.float32), fit.test.astype(np.float32), facts, fit.curve)
        if cut_at is None:  # the key promises the whole schedule
            self.store.save(job.describe(), result)
        return result

    def _fit(self, job: Job, context: Context) -> Fit:
        if isinstance(self.task.features, Table) and isinstance(job.model, TableModel):
            data = table_fold(self.task.features, self.task.split, self.subjects, job.fold, job.model.extra_rows)
            return job.model.fit(data, context)
        images = image_fold(self.task, job.fold)
        return images.outputs(job.model.fit(images, context))

    def _go_on(self, fraction: float) -> bool:
        if self._abandoned.is_set():
            raise InterruptedError
        return True

    def context(self, model: Model, lanes: int, lane: int) -> Context:
        return Context(self.device_for(model), max(1, self.cores // lanes), lane, tick=self._go_on)

    def together(self, calls: Sequence[Callable[[], Result]]) -> list[Result]:
        self._abandoned.clear()
        threads = max(1, self.cores // len(calls))
        with _blas_libraries(len(sys.modules)).limit(limits=threads), ThreadPoolExecutor(len(calls)) as pool:
            futures = [pool.submit(call) for call in calls]
            try:
                for future in as_completed(futures):
                    future.result()
            except BaseException:  # Ctrl-C too: the other jobs stop at their next step
                self._abandoned.set()
                raise
        return [future.result() for future in futures]
