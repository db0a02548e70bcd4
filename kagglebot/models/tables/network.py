"""What every table network has in common: its inputs, its trial and its training."""

import math
import time
from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from kagglebot.arrays import Array
from kagglebot.models.base import Context, Knobs, Pace, Span
from kagglebot.models.networks import loop
from kagglebot.models.networks.batches import training_batches
from kagglebot.models.networks.optimizers import Adam
from kagglebot.models.networks.precision import Precision
from kagglebot.models.networks.randomness import Randomness
from kagglebot.models.networks.threads import tune_this_thread, wait_for
from kagglebot.models.tables.base import TableModel
from kagglebot.models.tables.feature_sets import FEATURE_SETS, FeatureSet
from kagglebot.models.tables.features import for_networks
from kagglebot.models.tables.judge import Judge, Verdict
from kagglebot.models.tables.lessons import Lesson
from kagglebot.task.table import Table

_TRIAL_STEPS = (30, 90, 270, 810, 2430)
_ROWS_AT_ONCE = 2048


class TableNetwork(TableModel):
    library: ClassVar[str] = "torch"
    uses_accelerator: ClassVar[bool] = True
    size_field: ClassVar[str] = "epochs"
    least_size: ClassVar[float] = 0.05
    trial_axis: ClassVar[str | None] = "epochs"
    most_trial_rows: ClassVar[int] = 50_000
    knobs: ClassVar[Knobs] = {
        "learning_rate": Span(0.001, 0.03),
        "weight_decay": Span(0.005, 1.0),
        "features": FEATURE_SETS,
    }

    epochs: PositiveFloat = 200.0
    batch_size: PositiveInt | None = None
    learning_rate: PositiveFloat = 0.008
    weight_decay: NonNegativeFloat = 0.1
    features: FeatureSet = "values"

    @abstractmethod
    def build(self, numbers: int, columns: int, outputs: int, prior: Tensor | None, random: Randomness) -> nn.Module:
        """From rows whose first `numbers` columns vary smoothly, to rows × heads × outputs.

        `prior` is the log of each class's share.
        """

    def adapted(self, table: Table) -> Self:
        return self.with_defaults(batch_size=int(np.clip(2 ** round(math.log2(table.train_rows / 16)), 32, 256)))

    def explore(self, lesson: Lesson, context: Context, judge: Judge) -> Pace:
        """Each length is a run of its own, because a run's rate falls to zero at its end."""
        began = time.perf_counter()
        training = _Training(self, lesson, context)
        fixed = time.perf_counter() - began
        training.train(2, lambda step: True)  # the first steps load kernels
        for steps in _TRIAL_STEPS:
            began = time.perf_counter()
            network = training.train(steps, lambda step: context.tick(0))
            wait_for(context.device)
            trained = time.perf_counter()
            judge.hear((steps / training.steps_per_epoch,), training.predict(network))
            pace = Pace(fixed + time.perf_counter() - trained, (trained - began) * training.steps_per_epoch / steps)
            if judge.misses or judge.seconds_left < 2 * (trained - began):
                break
        return pace

    def tuned(self, verdict: Verdict) -> Self:
        epochs = max(2.5 * verdict.best[0], 8) if verdict.open_ended else verdict.best[0]
        return self.model_copy(update={"epochs": min(self.epochs, float(f"{epochs:.2g}"))})

    @property
    def worthwhile_size(self) -> float:
        return min(self.epochs, 2)

    def learn(self, lesson: Lesson, context: Context) -> Array:
        training = _Training(self, lesson, context)
        steps = math.ceil(self.epochs * training.steps_per_epoch)
        return training.predict(training.train(steps, lambda step: context.tick(step / steps)))


class _Training:
    def __init__(self, model: TableNetwork, lesson: Lesson, context: Context) -> None:
        tune_this_thread(context)
        self.model, self.lesson, self.batch_size = model, lesson, model.batch_size or 256
        self.random, self.precision = Randomness(context.seed, context.device), Precision.fastest(context.device)
        learned, predicted, self.smooth = for_networks(lesson, model.features)
        self.learned, self.predicted = (
            torch.from_numpy(one).contiguous().to(context.device) for one in (learned, predicted)
        )
        # The weight travels beside the truth, as the loop has one place for both.
        columns = [lesson.truth] if lesson.weights is None else [lesson.truth, lesson.weights]
        self.truth = torch.tensor(np.stack(columns, axis=1), dtype=torch.float32).to(context.device)
        self.steps_per_epoch = len(self.truth) / self.batch_size

    def train(self, steps: int, keep_going: Callable[[int], bool]) -> nn.Module:
        lesson = self.lesson
        prior = torch.tensor(np.log(np.bincount(lesson.truth) / len(self.truth))).float() if lesson.classes else None
        with self.random.initialising():
            network = self.model.build(self.smooth, self.learned.shape[1], lesson.classes or 1, prior, self.random)
        network.to(self.random.device)
        batches = training_batches(self.learned, self.truth, self.batch_size, self.random)
        optimizer = Adam(list(network.parameters()), self.model.learning_rate, weight_decay=self.model.weight_decay)
        replay = self.random if self.model.replayable else None
        loop.train(
            network, batches, self._loss, [optimizer], self.precision, steps, keep_going=keep_going, replay=replay
        )
        return network

    def predict(self, network: nn.Module) -> Array:
        chunks = []
        for rows in self.predicted.split(_ROWS_AT_ONCE):
            outputs = loop.predict(network, [rows], self.precision)
            chunks.append((outputs.softmax(dim=2) if self.lesson.classes else outputs).mean(dim=1))
        return torch.cat(chunks).cpu().numpy()

    def _loss(self, outputs: Tensor, truth: Tensor) -> Tensor:
        """Each head answers for itself, which keeps them apart."""
        outputs, rows = outputs.transpose(0, 1).flatten(0, 1), truth.repeat(outputs.shape[1], 1)
        if self.lesson.classes:
            losses = functional.cross_entropy(outputs, rows[:, 0].long(), reduction="none")
        else:
            error = functional.l1_loss if self.lesson.absolute else functional.mse_loss
            losses = error(outputs[:, 0], rows[:, 0], reduction="none")
        return (losses if self.lesson.weights is None else losses * rows[:, 1]).mean()
