"""One network on one fold: its tensors on the device, trained or timed."""

import math
import time
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from kagglebot.arrays import Array
from kagglebot.models.base import Context, Fit, ImageFold, Pace
from kagglebot.models.networks import loop
from kagglebot.models.networks.augment import Augment, Distortions
from kagglebot.models.networks.batches import Supply, as_inputs, channels_last, training_batches
from kagglebot.models.networks.patience import Patience
from kagglebot.models.networks.precision import Precision
from kagglebot.models.networks.randomness import Randomness
from kagglebot.models.networks.replay import EAGER_STEPS
from kagglebot.models.networks.threads import tune_this_thread, wait_for
from kagglebot.pictures import Pictures

if TYPE_CHECKING:
    from kagglebot.models.networks.model import NetworkModel

_WARM_UP_STEPS = EAGER_STEPS + 1
_LEAST_TIMED_STEPS = 4
_CURVE_POINTS = 40
_PIXELS_PREDICTED_AT_ONCE = 1 << 21


class Training:
    def __init__(self, model: "NetworkModel", data: ImageFold, context: Context, batch_size: int) -> None:
        began = time.perf_counter()
        tune_this_thread(context)
        self.model, self.data, self.context, self.batch_size = model, data, context, batch_size
        self.precision = Precision.fastest(context.device)
        self.random = Randomness(context.seed, context.device)
        self.stops_early = bool(model.patience and data.spare.any())
        learned = ~data.spare if self.stops_early else slice(None)
        self.images = Supply(data.features.at(learned), context.device)
        self.labels = self._on_device(data.truth[learned])
        self.steps_per_epoch = len(self.labels) / batch_size
        with self.random.initialising():
            _, channels, height, width = data.features.shape
            self.network = model.build((channels, height, width), data.classes, self.random)
        distortions = Distortions(**{one.name: getattr(model, one.name) for one in fields(Distortions)})
        self.augment = Augment(distortions, height, width, self.random)
        self.network.to(context.device, memory_format=model.memory_format)  # type: ignore[call-overload]
        model.pretrain(self.network, self.images, self.random)
        self.set_up_seconds = self._now() - began

    def fit(self) -> Fit:
        steps = math.ceil(self.model.epochs * self.steps_per_epoch)
        patience = self._patience()

        def keep_going(step: int) -> bool:
            return self.context.tick(step / steps) and (patience is None or patience.keep_going(step))

        losses = self.train(steps, keep_going)
        if patience:
            patience.restore_best(len(losses))
        validation, test = (self._chances(images) for images in (self.data.validation, self.data.test))
        facts = {"steps": len(losses), "batch_size": self.batch_size, "dtype": str(self.precision.dtype)}
        return Fit(validation, test, facts, self._curve(losses.cpu().numpy()))

    def measure(self, seconds: float) -> Pace:
        warm_at = 0.0

        def keep_going(step: int) -> bool:
            nonlocal warm_at
            if step == _WARM_UP_STEPS:
                warm_at = self._now()
            return step < _WARM_UP_STEPS + _LEAST_TIMED_STEPS or time.perf_counter() - warm_at < seconds

        most = _WARM_UP_STEPS + _LEAST_TIMED_STEPS + int(0.03 * self.model.epochs * self.steps_per_epoch)
        timed_steps = len(self.train(most, keep_going)) - _WARM_UP_STEPS
        per_epoch = (self._now() - warm_at) / timed_steps * self.steps_per_epoch
        some = self.data.features.at(slice(2 * self._prediction_batch_size))
        self._chances(some.at(slice(self._prediction_batch_size)))
        began = time.perf_counter()
        self._chances(some)
        per_prediction = (time.perf_counter() - began) / len(some)
        if self.stops_early:
            per_epoch += per_prediction * int(self.data.spare.sum())
        return Pace(self.set_up_seconds + per_prediction * (len(self.data.validation) + len(self.data.test)), per_epoch)

    def train(self, steps: int, keep_going: Callable[[int], bool]) -> Tensor:
        model = self.model

        def distort(images: Tensor, done: float | Tensor) -> Tensor:
            # Fading lets the network end on images like those it will predict.
            return channels_last(self.augment(as_inputs(images), strength=1 - model.fade * done))

        return loop.train(
            self.network,
            training_batches(self.images, self.labels, self.batch_size, self.random),
            model.loss(self.network),
            model.optimizers(list(self.network.parameters()), self.precision),
            self.precision,
            steps,
            model.decay,
            keep_going,
            prepare=distort,
            replay=self.random if model.replayable else None,
        )

    def _curve(self, losses: Array) -> Array:
        points = np.stack([np.arange(1, len(losses) + 1) / self.steps_per_epoch, losses], axis=1)
        return np.stack([part.mean(axis=0) for part in np.array_split(points, min(_CURVE_POINTS, len(losses)))])

    def _patience(self) -> Patience | None:
        if not (self.model.patience and self.stops_early):
            return None
        images, truth = self.data.features.at(self.data.spare), self.data.truth[self.data.spare]

        def error() -> float:
            return float((self._chances(images).argmax(axis=1) != truth).mean())

        return Patience(self.network, error, self.model.patience, math.ceil(self.steps_per_epoch))

    @property
    def _prediction_batch_size(self) -> int:
        asked = self.model.batch_size or self.batch_size
        most = 256 if self.context.device == "cpu" else 2048
        usual = min(_PIXELS_PREDICTED_AT_ONCE // math.prod(self.data.features.shape[2:]), most)
        return max(asked, usual) * self.batch_size // asked  # it shrinks with the batch when memory runs out

    def _chances(self, images: Pictures) -> Array:
        chances = []
        for chunk in images.chunks(self._prediction_batch_size):
            batch = as_inputs(self._on_device(chunk))
            views = self.augment.views(batch) if self.model.average_views else [batch]
            logits = loop.predict(self.network, map(channels_last, views), self.precision) / self.model.temperature
            chances.append(logits.softmax(dim=1).unflatten(0, (-1, len(batch))).mean(dim=0))
        return torch.cat(chances).cpu().numpy()

    def _on_device(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.context.device)

    def _now(self) -> float:
        wait_for(self.context.device)
        return time.perf_counter()
