"""Spending a budget on a recipe: measure each member's speed, size it to its share, then train it."""

import zlib
from dataclasses import dataclass, field

from kagglebot.errors import KagglebotError
from kagglebot.models.base import ImageModel
from kagglebot.models.tables.base import TableModel
from kagglebot.progress import Advance, Note, Report
from kagglebot.training.budget import Budget
from kagglebot.training.image_plans import plan_images
from kagglebot.training.members import Member
from kagglebot.training.plans import LeftOutError, Plan
from kagglebot.training.recipes import Entry, Recipe
from kagglebot.training.runner import Runner
from kagglebot.training.store import Job, JobResult
from kagglebot.training.table_plans import plan_table

_GRACE = 0.05
"""The part of the budget by which a job may run late before it is cut short."""


@dataclass
class Planner:
    runner: Runner
    budget: Budget
    seed: int
    report: Report
    members: list[Member] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """The reason, by member."""

    def train(self, recipe: Recipe) -> None:
        for place, entry in enumerate(recipe.entries):
            # Time that a member leaves unused passes to those after it.
            allowance = self._left() * entry.share / sum(later.share for later in recipe.entries[place:])
            owed = (self._left() - allowance) / 2 if recipe.keep_all else 0
            try:
                self.members.append(self._train(entry, allowance, owed))
            except LeftOutError as reason:
                self._leave_out(entry, str(reason), recipe)
            except OSError:
                raise  # a full disk is not this member's fault
            except Exception as error:
                self._leave_out(entry, f"it failed: {error or type(error).__name__}", recipe)
        if not self.members:
            reasons = " ".join(f"{name}: {reason}." for name, reason in self.left_out.items())
            raise KagglebotError(f"Nothing could be trained. {reasons}")

    def _leave_out(self, entry: Entry, reason: str, recipe: Recipe) -> None:
        if recipe.keep_all:
            raise KagglebotError(f"Recipe {recipe.name} needs its member {entry.name}, but {reason}.")
        self.left_out[entry.name] = reason
        self.report(Note(f"Left out {entry.name}: {reason}."))

    def _left(self) -> float:
        """Seconds for training, after those that combining, writing and exiting will take."""
        task = self.runner.task
        rows = min(len(task.split.folds), 200_000)
        writing = 1.5e-6 * len(task.sample.ids) * len(task.sample.header)
        per_member = sum(0.015 + 0.05 * min(1, rows / 3000) + 5e-7 * rows * one.outputs**0.5 for one in task.targets)
        return self.budget.left - 0.6 - writing - per_member * (1 + len(self.members)) - 0.005 * self.budget.seconds

    def _train(self, entry: Entry, allowance: float, owed: float) -> Member:
        """`owed` is time that later members must have, even if this one runs late."""
        began = self.budget.spent
        if self._left() < (1 if self.members else 0):  # planning alone can take a second
            raise LeftOutError
        plan = self._plan(entry, allowance, self._left() - 2 * owed)
        seed = zlib.crc32(f"{self.seed}:{entry.name}".encode())
        activity = f"train {entry.name}"
        progress = {fold: 0.0 for wave in plan.waves for fold in wave}
        spare = _GRACE * self.budget.seconds - owed

        def keep_going(job: Job, fraction: float) -> bool:
            progress[job.fold] = fraction
            self.report(Advance(activity, min(sum(progress.values()) / len(progress), 0.999)))
            return self._left() + spare > plan.pace.fixed

        results: dict[int, JobResult] = {}
        needed = plan.pace.seconds(plan.model.size)
        try:
            for wave in plan.waves:
                if needed > self._left() + spare:
                    break
                wave_began = self.budget.spent
                jobs = [Job(plan.model, seed, fold, self.runner.task.data_hash) for fold in wave]
                results |= zip(wave, self.runner.run(jobs, keep_going), strict=True)
                needed = 0.9 * (self.budget.spent - wave_began)  # losing the last tenth of a schedule costs little
        finally:
            self.report(Advance(activity, 1))
        if len(results) < sum(map(len, plan.waves[: plan.least_waves])):
            raise LeftOutError
        if any(result.facts["cut_at"] is not None for result in results.values()):
            self.report(Note(f"{entry.name} ran slower than measured, and was cut short to keep the budget."))
        return Member(entry.name, plan.model, seed, results, self.budget.spent - began, plan.refit_weight)

    def _plan(self, entry: Entry, allowance: float, most: float) -> Plan:
        if isinstance(entry.model, ImageModel):
            return plan_images(entry.model, entry.folds, self.runner, self.budget, allowance)
        assert isinstance(entry.model, TableModel)
        return plan_table(entry.model, entry.folds, self.runner, self.budget, allowance, most, first=not self.members)
