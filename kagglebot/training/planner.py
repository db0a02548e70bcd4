"""Spending a budget on a recipe: measure each member's speed, size it to its share, then train it."""

import hashlib
import math
import zlib
from dataclasses import dataclass, field
from functools import cache, cached_property

from kagglebot.errors import KagglebotError
from kagglebot.models.base import Model, Pace
from kagglebot.progress import Advance, Note, Report
from kagglebot.training.budget import Budget
from kagglebot.training.members import Member
from kagglebot.training.recipes import Entry, Recipe
from kagglebot.training.runner import Runner
from kagglebot.training.store import Job, JobResult

LEAST_FOLDS = 2
"""Between them, two folds' models have learned from every row."""
_MARGIN = 0.97
"""Of the time that a job could have, the part it is sized to."""
_GRACE = 0.05
"""The part of the budget by which a job may run late before it is cut short."""


class _NoTimeError(Exception):
    pass


@dataclass(frozen=True)
class _Plan:
    model: Model
    pace: Pace
    waves: list[range]
    """The folds that train side by side."""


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
            except _NoTimeError:
                self._leave_out(entry, "it does not fit the budget; give a larger --budget", recipe)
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
        return self.budget.left - 0.6 - 0.1 * len(self.members) - 0.005 * self.budget.seconds

    def _train(self, entry: Entry, allowance: float, owed: float) -> Member:
        """`owed` is time that later members must have, even if this one runs late."""
        began = self.budget.spent
        if self._left() < (1 if self.members else 0):  # planning alone can take a second
            raise _NoTimeError
        plan = self._plan(entry, began + allowance)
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
                jobs = [Job(plan.model, seed, fold, self._split) for fold in wave]
                results |= zip(wave, self.runner.run(jobs, keep_going), strict=True)
                needed = 0.9 * (self.budget.spent - wave_began)  # losing the last tenth of a schedule costs little
        finally:
            self.report(Advance(activity, 1))
        if not results:
            raise _NoTimeError
        if any(result.facts["cut_at"] is not None for result in results.values()):
            self.report(Note(f"{entry.name} ran slower than measured, and was cut short to keep the budget."))
        return Member(entry.name, plan.model, seed, results, self.budget.spent - began)

    def _plan(self, entry: Entry, due: float) -> _Plan:
        model = entry.model.adapted(self.runner.first_fold, self.runner.device_for(entry.model))
        trial_seconds = min(max(0.015 * (due - self.budget.spent), 0.15), 3)

        @cache
        def measure(candidate: Model) -> Pace:
            return self.runner.measure(candidate, trial_seconds)

        lanes, available = self.runner.lanes(model), int(self.runner.folds.max()) + 1
        folds = entry.folds or LEAST_FOLDS
        if entry.folds is None and model.ample_size:
            ample_waves = math.floor((due - self.budget.spent) / measure(model).seconds(model.ample_size))
            folds = max(folds, ample_waves * lanes)
        folds = min(folds, available)
        waves = [range(first, min(first + lanes, folds)) for first in range(0, folds, lanes)]

        def seconds_per_wave() -> float:
            return _MARGIN * (due - self.budget.spent) / len(waves)

        model = model.shaped(seconds_per_wave(), measure)
        pace = measure(model)
        return _Plan(model.sized(pace.affordable(seconds_per_wave())), pace, waves)

    @cached_property
    def _split(self) -> str:
        return hashlib.sha256(self.runner.task.data_hash.encode() + self.runner.folds.tobytes()).hexdigest()
