"""What every table model is. A trial settles one stopping point or penalty, which all its folds then share."""

from abc import abstractmethod
from dataclasses import replace
from importlib import import_module
from typing import ClassVar, Self

import numpy as np

from kagglebot.arrays import Array
from kagglebot.models.base import Context, Fit, Model, Pace
from kagglebot.models.tables.judge import Judge, Verdict
from kagglebot.models.tables.lessons import ExtraUse, Lesson, TableFold
from kagglebot.models.tables.ngrams import Grams, make_within, too_long
from kagglebot.task.table import Table


class TableModel(Model):
    library: ClassVar[str]
    """The module that trains it, which loads only when this model's turn comes."""
    refit_alone: ClassVar[bool] = False
    """Whether a refit on all rows leaves nothing for the folds' models to add."""
    most_trial_rows: ClassVar[int] = 200_000
    cost_power: ClassVar[float] = 1
    """Time grows as this power of the rows."""
    trial_axis: ClassVar[str | None] = None
    """What the settings of its trial measure, if they lie along one line."""

    extra_rows: ExtraUse = "train"
    code: str | None = None
    """A fingerprint of any code of the user's that it runs."""

    @property
    def reads(self) -> Grams:
        """The n-grams through which it sees any text."""
        return "words"

    def unsuited(self, table: Table) -> str | None:
        """Why it cannot take this table, if it cannot."""
        return too_long(table, self.reads)

    def prepare(self, table: Table, seconds: float, device: str) -> bool:
        """Do the work that all folds share. False if that would take over `seconds`."""
        try:
            import_module(self.library)
        except OSError as error:  # a missing OpenMP runtime, say
            raise ImportError(str(error)) from error
        return not table.documents or make_within(table, self.reads, seconds)

    def adapted(self, table: Table) -> Self:
        """Settle the parameters that depend on the table's shape."""
        return self

    @abstractmethod
    def explore(self, lesson: Lesson, context: Context, judge: Judge) -> Pace:
        """Let the judge hear settings, the simplest first, until they get worse or its time is up."""

    @abstractmethod
    def tuned(self, verdict: Verdict) -> Self:
        """With the trial's setting, and its size capped where more would buy nothing."""

    @property
    def worthwhile_size(self) -> float:
        """The size below which it is not worth training."""
        return self.size / 4

    @property
    def ample_size(self) -> float:
        """The size past which another fold buys more than longer training."""
        return self.size

    @abstractmethod
    def learn(self, lesson: Lesson, context: Context) -> Array:
        """For each predicted row, the chance of each class, or one number."""

    def fit(self, data: TableFold, context: Context) -> Fit:
        outputs = []
        for place, lesson in enumerate(data.lessons):

            def tick(fraction: float, done: int = place) -> bool:
                return context.tick((done + fraction) / len(data.lessons))

            if lesson.is_constant:
                predictions = np.full((len(lesson.predicted), 1), float(lesson.classes))
            else:
                predictions = self.learn(lesson, replace(context, tick=tick))
            outputs.append(lesson.outputs(predictions))
        validation, test = np.split(np.hstack(outputs), [data.validation_rows])
        return Fit(validation, test)


def from_margins(margins: Array, classes: int) -> Array:
    """Chances from logits, of which two classes may have only one. Numbers pass through."""
    from scipy.special import softmax

    margins = margins.reshape(len(margins), -1)
    if classes > margins.shape[1]:
        margins = np.hstack([np.zeros_like(margins), margins])
    return softmax(margins, axis=1) if classes else margins
