"""What the boosting libraries share.

A trial at a high rate finds the `reach`, which is the rate times the rounds at the best stop. A job then takes as many
rounds as it has time for, at the rate that goes just as far.
"""

import math
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, ClassVar, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from kagglebot.arrays import Array
from kagglebot.models.base import Context, Knobs, Pace, Span
from kagglebot.models.tables.base import TableModel, from_margins
from kagglebot.models.tables.feature_sets import FEATURE_SETS, FeatureSet
from kagglebot.models.tables.judge import Judge, Verdict
from kagglebot.models.tables.lessons import Lesson
from kagglebot.task.table import Table

Part = Annotated[float, Field(gt=0, le=1)]
KeepGoing = Callable[[int], bool]
"""Hears the number of rounds done."""
Stages = Iterator[tuple[int, Array]]
"""Rounds done, and the predicted rows' margins."""

GPU_ROWS = 50_000
"""With fewer rows, a GPU's cost for each round outweighs its speed."""
_MOST_RATE = 0.25
_TRIAL_STOPS = [round(2 ** (step / 3)) for step in range(6, 34)]


class Booster(TableModel):
    size_field: ClassVar[str] = "rounds"
    least_size: ClassVar[int] = 2
    trial_axis: ClassVar[str | None] = "rounds × rate"
    trial_rate: ClassVar[float] = 0.1
    least_rate: ClassVar[float] = 0.0125
    knobs: ClassVar[Knobs] = {
        "row_share": Span(0.3, 1.0),
        "column_share": Span(0.1, 1.0),
        "l2": Span(0.1, 100.0),
        "features": FEATURE_SETS,
        "extra_rows": ["train", "lookup"],
    }

    rounds: PositiveInt = 10_000
    reach: PositiveFloat | None = None
    learning_rate: PositiveFloat | None = None
    features: FeatureSet = "values"
    row_share: Part | None = None
    column_share: Part = 0.5
    l2: NonNegativeFloat = 3

    def adapted(self, table: Table) -> Self:
        # A tree learns little more from a million rows than from a third of them.
        return self.with_defaults(row_share=round(min(max(200_000 / table.train_rows, 0.3), 0.8), 2))

    @abstractmethod
    def stages(self, lesson: Lesson, context: Context, rate: float, stops: Sequence[int], going: KeepGoing) -> Stages:
        """A stage at each stop, and a last one wherever `going` ends the training."""

    def explore(self, lesson: Lesson, context: Context, judge: Judge) -> Pace:
        began, first_round_at, grown = time.perf_counter(), 0.0, 0

        def going(rounds: int) -> bool:
            nonlocal first_round_at, grown
            first_round_at, grown = first_round_at or time.perf_counter(), rounds
            return rounds < 2 or (judge.seconds_left > 0 and context.tick(0))

        for rounds, margins in self.stages(lesson, context, self.trial_rate, _TRIAL_STOPS, going):
            stop = next(stop for stop in _TRIAL_STOPS if stop >= rounds)  # so that the folds' curves line up
            judge.hear((stop * self.trial_rate,), from_margins(margins, lesson.classes))
            if judge.misses >= (4 if len(lesson.truth) < 5000 else 2) and rounds > 30:
                break
        return Pace(first_round_at - began, (time.perf_counter() - first_round_at) / max(grown - 1, 1))

    def tuned(self, verdict: Verdict) -> Self:
        # Smaller steps and more rows both go further before they overfit.
        found = verdict.best[0] * 1.3 * verdict.growth**0.5
        reach = self.reach or float(f"{max(2 * found, 100 * self.trial_rate) if verdict.open_ended else found:.2g}")
        rounds = math.ceil(reach / (self.learning_rate or self.least_rate))
        return self.model_copy(update={"reach": reach, "rounds": min(self.rounds, rounds)})

    @property
    def worthwhile_size(self) -> float:
        return min(self._rounds_at(1.5 * self.trial_rate), 300)

    @property
    def ample_size(self) -> float:
        return self._rounds_at(self.trial_rate / 2)

    def learn(self, lesson: Lesson, context: Context) -> Array:
        rate = self.learning_rate or min((self.reach or math.inf) / self.rounds, _MOST_RATE)
        ((_, margins),) = self.stages(
            lesson, context, rate, [self.rounds], lambda done: context.tick(done / self.rounds)
        )
        return from_margins(margins, lesson.classes)

    def _rounds_at(self, rate: float) -> float:
        return min(self.rounds, (self.reach or math.inf) / rate)


def round_by_round(
    grow: Callable[[int], object], predict: Callable[[], Array], stops: Sequence[int], going: KeepGoing
) -> Stages:
    for done in range(1, stops[-1] + 1):
        grow(done - 1)
        ends = not going(done)
        if ends or done in stops:
            yield done, predict()
        if ends:
            return
