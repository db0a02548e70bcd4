"""Doing one job. The same code runs here, on a Ray worker and in a Kaggle notebook."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from kagglebot.models.base import Context, Fit, ImageFold
from kagglebot.models.tables.base import TableModel
from kagglebot.models.tables.lessons import Subject, subjects_of
from kagglebot.task.table import Table
from kagglebot.task.task import Task
from kagglebot.training.folds import image_fold, table_fold
from kagglebot.training.store import Job, JobResult


@dataclass(eq=False)
class Bench:
    """A task, with what its jobs and trials in one process share."""

    task: Task

    @cached_property
    def first_image_fold(self) -> ImageFold:
        return image_fold(self.task, 0)

    @cached_property
    def subjects(self) -> list[Subject]:
        return subjects_of(self.task.targets)


Result = TypeVar("Result")
Work = Callable[[Bench, Context], Result]
"""A job or a trial. It holds no data, so it is cheap to send."""


def do_job(job: Job, bench: Bench, context: Context) -> JobResult:
    began, cut_at = time.monotonic(), None

    def tick(fraction: float) -> bool:
        nonlocal cut_at
        if not context.tick(fraction) and fraction < 1:
            cut_at = fraction
        return cut_at is None

    seed = int(np.random.SeedSequence([job.seed, job.fold % 2**32]).generate_state(1)[0])
    fit = _fit(job, bench, replace(context, seed=seed, tick=tick))
    if not (np.isfinite(fit.validation).all() and np.isfinite(fit.test).all()):
        raise ArithmeticError("its predictions are not finite")
    facts = {**fit.facts, "device": context.device, "seconds": time.monotonic() - began, "cut_at": cut_at}
    return JobResult(fit.validation.astype(np.float32), fit.test.astype(np.float32), facts, fit.curve)


def _fit(job: Job, bench: Bench, context: Context) -> Fit:
    task = bench.task
    if isinstance(task.features, Table) and isinstance(job.model, TableModel):
        data = table_fold(task.features, task.split, bench.subjects, job.fold, job.model.extra_rows)
        return job.model.fit(data, context)
    images = image_fold(task, job.fold)
    return images.outputs(job.model.fit(images, context))
