"""Training one member in the time that it is given: measure its speed, size it, then run its jobs."""

import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from kagglebot.models.base import ImageModel, Model, Pace
from kagglebot.progress import Advance, Note, Report
from kagglebot.training.budget import Budget
from kagglebot.training.image_plans import plan_images
from kagglebot.training.members import Card, Curve, Lineage, Pool, Trained, shared_folds
from kagglebot.training.plans import LeftOutError, Plan, in_waves
from kagglebot.training.recipes import Entry
from kagglebot.training.runner import Runner, Watch
from kagglebot.training.shelf import Shelf
from kagglebot.training.store import Job, JobResult, key_of
from kagglebot.training.table_plans import plan_table

_TRIES = 2
"""For a job whose machine is lost. The job may be what kills it."""
_GRACE = 0.05
"""The part of the budget by which a job may run late before it is cut short."""


def seed_for(name: str, run_seed: int) -> int:
    return zlib.crc32(f"{run_seed}:{name}".encode())


@dataclass(frozen=True)
class Trainer:
    """Its methods raise LeftOutError for a member that fails or does not fit."""

    runner: Runner
    shelf: Shelf
    budget: Budget
    pool: Pool
    report: Report

    @property
    def seconds_to_combine(self) -> float:
        """For each member."""
        task = self.runner.task
        rows = min(len(task.split.folds), 200_000)
        return sum(0.015 + 0.05 * min(1, rows / 3000) + 7e-7 * rows * one.outputs**0.5 for one in task.targets)

    def left(self, searching: bool = False) -> float:
        """Seconds for training, after those that combining, writing and exiting will take."""
        sample, pool = self.runner.task.sample, self.pool
        members = 1 + pool.unsearched
        if searching or pool.found:  # the audit combines the planned members a second time
            members += pool.unsearched + min(len(pool.found), pool.room)
        writing = 1.5e-6 * len(sample.ids) * len(sample.header)
        return self.budget.left - 0.6 - writing - self.seconds_to_combine * members - 0.005 * self.budget.seconds

    def train(
        self, entry: Entry, lineage: Lineage, allowance: float, owed: float = 0, dispensable: bool = False
    ) -> Trained:
        """`owed` is time that later members must have, even if this one runs late."""
        began, left, first = self.budget.spent, self.left(entry.searched), not self.pool.planned
        if left < (0 if first else 1):  # planning alone can take a second
            raise LeftOutError
        with _leaving_out_on_failure():
            if isinstance(entry.model, ImageModel):
                plan = plan_images(entry.model, entry.folds, self.runner, self.budget, allowance, dispensable)
            else:
                plan = plan_table(entry, self.runner, self.budget, allowance, left - 2 * owed, first)
            results = self._run(entry.name, plan, lineage.seed, owed, entry.searched)
        if not results.keys() & set(range(self.runner.task.split.count) if first else shared_folds(self.pool.planned)):
            raise LeftOutError("its jobs were lost")
        params, losses = plan.model.model_dump(mode="json"), next(iter(results.values())).curve
        card = Card(
            id=key_of([lineage.origin, lineage.seed, params]),
            name=entry.name,
            model=entry.model.name,
            basis=self.runner.task.basis,
            trained_at=time.time(),
            lineage=lineage,
            asked=entry.model.model_dump(mode="json"),
            params=params,
            jobs={fold: self._job(plan.model, lineage.seed, fold).key for fold in results},
            refit_weight=plan.refit_weight,
            seconds=self.budget.spent - began,
            run_device=self.runner.device,
            curve=plan.curve if losses is None else Curve.through("epochs", "training loss", losses),
        )
        member = Trained(card, results, False, plan.model)
        if 0 in results:  # which every stored member can be compared on
            self.shelf.put(member)
        return member

    def restore(self, card: Card, kind: type[Model]) -> Trained:
        """A stored member, with any job that is missing or damaged trained again."""
        with _leaving_out_on_failure():
            model, seed = kind.model_validate(card.params), card.lineage.seed
            results = self.shelf.results(card)
            lost = [fold for fold in card.jobs if fold not in results]
            if not lost and card.basis == self.runner.task.basis:  # which an edit to the user's metric changes
                return Trained(card, results, True, model)
            if lost and card.seconds * len(lost) / len(card.jobs) > self.left():
                raise LeftOutError
            if lost:
                self.report(Note(f"{card.name} is damaged in the store, and is trained again."))
                waves = in_waves(lost, self.runner.lanes(model))
                results |= self._run(card.name, Plan(model, Pace(0, 0), waves, len(waves)), seed)
                if len(results) < len(card.jobs):
                    raise LeftOutError("its jobs were lost")
        jobs = card.jobs | {fold: self._job(model, seed, fold).key for fold in lost}
        card = card.model_copy(update={"jobs": jobs, "basis": self.runner.task.basis})
        member = Trained(card, {fold: results[fold] for fold in jobs}, not lost, model)
        self.shelf.put(member)
        return member

    def _run(self, name: str, plan: Plan, seed: int, owed: float = 0, searching: bool = False) -> dict[int, JobResult]:
        """Its results, in the plan's order. Some may be missing, for want of time or with a lost machine."""
        activity = f"train {name}"
        progress = {fold: 0.0 for wave in plan.waves for fold in wave}
        due = self.budget.spent + self.left(searching) + _GRACE * self.budget.seconds - owed

        def hear(fold: int, fraction: float) -> None:
            progress[fold] = fraction
            self.report(Advance(activity, min(sum(progress.values()) / len(progress), 0.999)))

        results: dict[int, JobResult] = {}
        waiting, lost = list(progress), Counter[int]()
        needed, once = plan.pace.seconds(plan.model.size), plan.pace.once
        try:
            while waiting and once + needed <= due - (began := self.budget.spent):
                if not (wave := waiting[: self.runner.lanes(plan.model)]):  # no machine is left
                    break
                watch = Watch(lambda: due - self.budget.spent - plan.pace.fixed, hear, once + needed)
                results |= self.runner.run([self._job(plan.model, seed, fold) for fold in wave], watch)
                lost.update(fold for fold in wave if fold not in results)
                waiting = [fold for fold in waiting if fold not in results and lost[fold] < _TRIES]
                if not (once or lost):
                    needed = 0.9 * (self.budget.spent - began)  # losing the last tenth of a schedule costs little
                once = 0
        finally:
            self.report(Advance(activity, 1))
        least = {fold for wave in plan.waves[: plan.least_waves] for fold in wave}
        if least - results.keys() - lost.keys():
            raise LeftOutError
        return {fold: results[fold] for fold in progress if fold in results}

    def _job(self, model: Model, seed: int, fold: int) -> Job:
        return Job(model, seed, fold, self.runner.task.data_hash)


@contextmanager
def _leaving_out_on_failure() -> Iterator[None]:
    try:
        yield
    except (LeftOutError, OSError):  # a full disk is not the member's fault
        raise
    except Exception as error:
        raise LeftOutError(f"it failed: {error or type(error).__name__}") from error
