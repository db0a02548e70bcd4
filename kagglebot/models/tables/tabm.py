"""Several MLPs that share all but their input scales and heads, after Gorishniy et al.'s TabM, on numbers that are
embedded periodically as in Holzmüller et al.'s RealMLP."""

import math
import time
from collections.abc import Callable
from itertools import chain, compress
from typing import ClassVar, Self

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from kagglebot.arrays import Array
from kagglebot.models.base import Context, Knobs, Pace, Span
from kagglebot.models.networks import loop
from kagglebot.models.networks.batches import shuffled_rows
from kagglebot.models.networks.model import Share
from kagglebot.models.networks.optimizers import Adam
from kagglebot.models.networks.precision import Precision
from kagglebot.models.networks.randomness import Dropout, Randomness
from kagglebot.models.networks.threads import tune_this_thread
from kagglebot.models.tables.base import TableModel
from kagglebot.models.tables.features import FEATURE_SETS, FeatureSet, encoded, flags, scaled_numbers, stacked
from kagglebot.models.tables.judge import Judge, Verdict
from kagglebot.models.tables.lessons import Lesson
from kagglebot.task.table import Table

_TRIAL_STEPS = (30, 90, 270, 810, 2430)
_MOST_WAVES = 192
_ROWS_AT_ONCE = 2048


class Network(nn.Module):
    """From rows whose first `numbers` columns are embedded, to rows × heads × outputs."""

    def __init__(self, model: "TabM", numbers: int, columns: int, outputs: int, random: Randomness) -> None:
        super().__init__()
        waves = min(8, _MOST_WAVES // max(numbers, 1))
        self.numbers = numbers
        self.frequencies = nn.Parameter(torch.randn(numbers, waves) * model.frequency)
        self.phases = nn.Parameter(torch.rand(numbers, waves) * 2 * math.pi)
        self.wave_sizes = nn.Parameter(torch.full((numbers, waves), 0.2))
        self.sizes = nn.Parameter(torch.ones(columns + numbers * waves))
        self.first = nn.Linear(columns + numbers * waves, model.width)
        self.scales = nn.Parameter(torch.randn(model.heads, model.width))
        self.shifts = nn.Parameter(torch.zeros(model.heads, model.width))
        self.body = nn.Sequential(
            nn.SiLU(),
            Dropout(model.dropout, random),
            nn.Linear(model.width, model.width),
            nn.SiLU(),
            nn.Linear(model.width, model.width),
            nn.SiLU(),
        )
        self.heads = nn.Parameter(torch.zeros(model.heads, model.width, outputs))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, rows: Tensor) -> Tensor:
        waves = torch.addcmul(self.phases, rows[:, : self.numbers, None], self.frequencies).cos() * self.wave_sizes
        shared = self.first(torch.cat([rows, waves.flatten(1)], dim=1) * self.sizes)
        apart = torch.addcmul(self.shifts[:, None].to(shared.dtype), shared, self.scales[:, None].to(shared.dtype))
        return ((self.body(apart) @ self.heads).float() + self.bias).transpose(0, 1)


class TabM(TableModel):
    name: ClassVar[str] = "tabm"
    library: ClassVar[str] = "torch"
    uses_accelerator: ClassVar[bool] = True
    size_field: ClassVar[str] = "epochs"
    least_size: ClassVar[float] = 0.05
    most_trial_rows: ClassVar[int] = 50_000
    knobs: ClassVar[Knobs] = {
        "learning_rate": Span(0.001, 0.03),
        "weight_decay": Span(0.005, 1.0),
        "dropout": Span(0.02, 0.4),
        "frequency": Span(0.1, 6.0),
        "features": FEATURE_SETS,
    }

    epochs: PositiveFloat = 200.0
    width: PositiveInt = 128
    heads: PositiveInt = 4
    batch_size: PositiveInt | None = None
    learning_rate: PositiveFloat = 0.008
    weight_decay: NonNegativeFloat = 0.1
    dropout: Share = 0.1
    frequency: NonNegativeFloat = 1.5
    features: FeatureSet = "values"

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
    def __init__(self, model: TabM, lesson: Lesson, context: Context) -> None:
        tune_this_thread(context.threads)
        self.model, self.lesson, self.batch_size = model, lesson, model.batch_size or 256
        self.random, self.precision = Randomness(context.seed, context.device), Precision.fastest(context.device)
        numbers = scaled_numbers(lesson)
        smooth = [len(np.unique(column[:2000])) > 3 for column in numbers]
        numbers = [*compress(numbers, smooth), *compress(numbers, np.logical_not(smooth))]
        coded = ((column - column.mean()) / max(column.std(), 0.2) for column in encoded(lesson, model.features))
        matrices = stacked(lesson, chain(numbers, flags(lesson, most_levels=32), (one.clip(-4, 4) for one in coded)))
        self.learned, self.predicted = (torch.from_numpy(one).contiguous().to(context.device) for one in matrices)
        self.truth = torch.tensor(lesson.truth, dtype=torch.int64 if lesson.classes else torch.float32).to(
            context.device
        )
        self.embedded, self.steps_per_epoch = sum(smooth), len(self.truth) / self.batch_size

    def train(self, steps: int, keep_going: Callable[[int], bool]) -> Network:
        with self.random.initialising():
            network = Network(self.model, self.embedded, self.learned.shape[1], self.lesson.classes or 1, self.random)
        if self.lesson.classes:
            network.bias.data = torch.tensor(np.log(np.bincount(self.lesson.truth) / len(self.truth))).float()
        network.to(self.random.device)
        batches = (
            (self.learned.index_select(0, rows), self.truth.index_select(0, rows))
            for rows in shuffled_rows(len(self.truth), self.batch_size, self.random)
        )
        optimizer = Adam(list(network.parameters()), self.model.learning_rate, weight_decay=self.model.weight_decay)
        loop.train(network, batches, self._loss, [optimizer], self.precision, steps, keep_going=keep_going)
        return network

    def predict(self, network: Network) -> Array:
        chunks = []
        for rows in self.predicted.split(_ROWS_AT_ONCE):
            outputs = loop.predict(network, [rows], self.precision)
            chunks.append((outputs.softmax(dim=2) if self.lesson.classes else outputs).mean(dim=1))
        return torch.cat(chunks).cpu().numpy()

    def _loss(self, outputs: Tensor, truth: Tensor) -> Tensor:
        """Each head answers for itself, which keeps them apart."""
        outputs, truth = outputs.transpose(0, 1).flatten(0, 1), truth.repeat(self.model.heads)
        if self.lesson.classes:
            return functional.cross_entropy(outputs, truth)
        return (functional.l1_loss if self.lesson.absolute else functional.mse_loss)(outputs[:, 0], truth)
