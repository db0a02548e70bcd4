"""Models that only move a clock."""

from typing import ClassVar

import numpy as np

from kagglebot.models.base import Fit, ImageModel, Knobs, Pace, Span


class Clock:
    now = 0.0


class Sleeper(ImageModel):
    name: ClassVar[str] = "sleeper"
    size_field: ClassVar[str] = "seconds"
    least_size: ClassVar[float] = 1.0

    seconds: float = 10_000.0
    set_up: float = 0
    slowdown: float = 1
    answer: str = "0.1"

    def measure(self, data, context, seconds):
        Clock.now += seconds
        return Pace(self.set_up, 1)

    def fit(self, data, context):
        Clock.now += self.set_up
        for step in range(1, 101):
            Clock.now += self.seconds * self.slowdown / 100
            if not context.tick(step / 100):
                break
        return Fit(*(np.full((len(rows), 10), float(self.answer)) for rows in (data.validation, data.test)))


class Filler(Sleeper):
    ample_size: ClassVar[float] = 100


class Guesser(Sleeper):
    """Its answers are noise, by its seed."""

    knobs: ClassVar[Knobs] = {"whim": Span(0.01, 100.0)}

    seconds: float = 2.0
    whim: float = 1.0

    def fit(self, data, context):
        super().fit(data, context)
        random = np.random.default_rng(context.seed)
        return Fit(*(random.dirichlet(np.ones(10), len(rows)) for rows in (data.validation, data.test)))
