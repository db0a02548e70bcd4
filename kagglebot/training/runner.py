"""Running waves of jobs and trials on this machine."""

import math
import sys
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from threading import Event

from threadpoolctl import ThreadpoolController

from kagglebot.machine import usable_cores
from kagglebot.models.base import Context, Model
from kagglebot.models.devices import gpu_count
from kagglebot.task.table import Table
from kagglebot.task.task import Task
from kagglebot.training.bench import Bench, Result, Work, do_job
from kagglebot.training.store import Job, JobResult, Store

_SMALL_TABLE_CELLS = 5_000_000
_HUGE_TABLE_CELLS = 30_000_000
_JOBS_ON_A_GPU = 5


@dataclass(frozen=True)
class Watch:
    """How a wave is followed."""

    seconds_left: Callable[[], float] = lambda: math.inf
    """Until it must stop, and predict with what it has."""
    hear: Callable[[int, float], None] = lambda place, fraction: None
    expected: float = math.inf
    """The seconds that it should take."""


def blas_threads(threads: int) -> AbstractContextManager[object]:
    return _blas_libraries(len(sys.modules)).limit(limits=threads)


@lru_cache(maxsize=1)
def _blas_libraries(modules_loaded: int) -> ThreadpoolController:
    """Finding them is slow, and only an import can add one."""
    return ThreadpoolController().select(user_api="blas")


class Runner:
    """Runs a wave at a time, each job in a thread of its own, so that they share the data."""

    def __init__(self, task: Task, store: Store, device: str, cores: int | None = None) -> None:
        self.task, self.store, self.bench = task, store, Bench(task)
        self.device = self.local_device = device
        self.cores = cores or usable_cores()

    def device_for(self, model: Model) -> str:
        return model.device_among(self.device, len(self.task.split.folds))

    def lanes(self, model: Model) -> int:
        """Jobs in a wave."""
        if (device := self.device_for(model)) == "cpu":
            return 1 if model.runs_alone else self._lanes_on(self.cores, model)
        if device == "mps" or model.takes_every_gpu or self._cells > _HUGE_TABLE_CELLS:
            return 1
        return gpu_count() * (_JOBS_ON_A_GPU if model.replayable and self._cells <= _SMALL_TABLE_CELLS else 1)

    def run(self, jobs: Sequence[Job], watch: Watch) -> dict[int, JobResult]:
        """By fold. A job is missing if its machine was lost."""
        results = {job.fold: stored for job in jobs if (stored := self.store.load(job.key))}
        waiting = [job for job in jobs if job.fold not in results]
        works = [partial(do_job, job) for job in waiting]
        own = replace(watch, hear=lambda place, fraction: watch.hear(waiting[place].fold, fraction))
        with closing(self._execute(jobs[0].model, works, len(jobs), own)) as finished:
            for place, result in finished:
                results[waiting[place].fold] = result
                if result.facts["cut_at"] is None:  # the key promises the whole schedule
                    self.store.save(waiting[place].describe(), result)
        return results

    def try_out(self, model: Model, trials: Sequence[Work[Result]]) -> list[Result]:
        """Each with the share of the machine that it would have in a whole wave."""
        for _ in range(2):
            if finished := dict(self._execute(model, trials, self.lanes(model), Watch())):
                return [finished[place] for place in sorted(finished)]
        raise RuntimeError("its trials were lost")

    @property
    def _cells(self) -> int:
        return self.task.features.cells if isinstance(self.task.features, Table) else _SMALL_TABLE_CELLS

    def _lanes_on(self, cores: int, model: Model) -> int:
        """Small models use a second core far better as a second job than as a second thread."""
        if model.fills_the_cpu or self._cells > _HUGE_TABLE_CELLS:
            return 1
        return min(cores, 6 if self._cells < _SMALL_TABLE_CELLS else 2)

    def _execute(
        self, model: Model, works: Sequence[Work[Result]], lanes: int, watch: Watch
    ) -> Generator[tuple[int, Result], None, None]:
        """Each work's place and result, as it ends."""
        threads, abandoned = max(1, self.cores // lanes), Event()

        def tick(place: int, fraction: float) -> bool:
            if abandoned.is_set():
                raise InterruptedError
            watch.hear(place, fraction)
            return watch.seconds_left() > 0

        with blas_threads(threads), ThreadPoolExecutor(lanes) as pool:
            context = partial(Context, self.device_for(model), threads)
            places = {
                pool.submit(work, self.bench, context(place, tick=partial(tick, place))): place
                for place, work in enumerate(works)
            }
            try:
                for future in as_completed(places):
                    yield places[future], future.result()
            finally:  # after a failure or Ctrl-C, the other jobs stop at their next step
                abandoned.set()
