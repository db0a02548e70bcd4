"""Sizing an image model to its time."""

import math
from functools import cache, partial

from kagglebot.models.base import Context, ImageModel, Pace
from kagglebot.training.bench import Bench
from kagglebot.training.budget import Budget
from kagglebot.training.plans import MARGIN, LeftOutError, Plan, in_waves
from kagglebot.training.runner import Runner

LEAST_FOLDS = 2
"""Between them, two folds' models have learned from every row."""


def plan_images(
    model: ImageModel, asked_folds: int | None, runner: Runner, budget: Budget, seconds: float, dispensable: bool
) -> Plan:
    due = budget.spent + seconds
    model = model.adapted(runner.bench.first_image_fold, runner.device_for(model))
    trial_seconds, lanes = min(max(0.015 * (due - budget.spent), 0.15), 3), runner.lanes(model)

    @cache
    def measure(candidate: ImageModel) -> Pace:
        """Under the load of a whole wave."""
        paces = runner.try_out(candidate, [partial(_measure, candidate, trial_seconds)] * lanes)
        return max(paces, key=lambda pace: pace.seconds(candidate.size))

    folds = asked_folds or max(LEAST_FOLDS, lanes)
    if asked_folds is None and model.ample_size:
        ample_waves = math.floor((due - budget.spent) / measure(model).seconds(model.ample_size))
        folds = max(folds, ample_waves * lanes)
    waves = in_waves(range(min(folds, runner.task.split.count)), lanes)

    def seconds_per_wave(once: float = 0) -> float:
        return MARGIN * (due - budget.spent - once) / len(waves)

    model = model.shaped(seconds_per_wave(), measure)
    pace = measure(model)
    least = pace.seconds(model.least_size) if dispensable else 0
    if pace.once > 1.5 * seconds or least > 2 * seconds + 0.02 * budget.seconds:  # it would take later members' time
        raise LeftOutError
    return Plan(model.sized(pace.affordable(seconds_per_wave(pace.once))), pace, waves)


def _measure(model: ImageModel, seconds: float, bench: Bench, context: Context) -> Pace:
    return model.measure(bench.first_image_fold, context, seconds)
