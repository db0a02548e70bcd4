"""A timm network. With little time it is frozen under a linear head; with more, all of it is fine-tuned."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from threading import Lock
from typing import Annotated, Any, ClassVar, Literal, Self
from weakref import WeakKeyDictionary

import torch
from pydantic import Field, PositiveFloat
from torch import Tensor, nn
from torch.nn import functional

from kagglebot.arrays import Array
from kagglebot.models.base import Context, Fit, ImageFold, ImageModel, Knobs, Pace, Span
from kagglebot.models.networks import loop
from kagglebot.models.networks.batches import as_inputs, channels_last, training_batches
from kagglebot.models.networks.model import NetworkModel, Shape, Share
from kagglebot.models.networks.optimizers import Adam
from kagglebot.models.networks.precision import Precision
from kagglebot.models.networks.randomness import Dropout, Randomness
from kagglebot.models.networks.threads import tune_this_thread
from kagglebot.models.pretrained.base import Pretrained
from kagglebot.pictures import Pictures, Stock

_SIDES = (224, 192, 160, 128, 96, 64)
_TRAINING_COST = 3.5
"""Of learning from an image, against predicting it."""
_EPOCHS_TO_FINE_TUNE = 3
_HEAD_BATCH, _LEAST_HEAD_STEPS, _HEAD_RATE = 128, 40, 0.003
_EMBEDDING = Lock()
_EMBEDDED: WeakKeyDictionary[Stock, dict[tuple[object, ...], Tensor]] = WeakKeyDictionary()


class _Standardised(nn.Module):
    def __init__(self, centre: Tensor, spread: Tensor) -> None:
        super().__init__()
        self.centre, self.spread = nn.Buffer(centre), nn.Buffer(spread)

    def forward(self, inputs: Tensor) -> Tensor:
        return (inputs - self.centre) / self.spread


class _Presented(_Standardised):
    """Images as the network saw them when it was first trained."""

    def __init__(self, side: int, facts: dict[str, Any]) -> None:
        super().__init__(*(torch.tensor(facts[name]).view(-1, 1, 1) for name in ("mean", "std")))
        self.side, self.fixed_size = side, facts["input_size"][1:] if facts.get("fixed_input_size") else None

    def forward(self, inputs: Tensor) -> Tensor:
        scale = self.side / math.sqrt(math.prod(inputs.shape[2:]))
        size = tuple(self.fixed_size or (round(scale * one) for one in inputs.shape[2:]))
        if size != inputs.shape[2:]:
            inputs = functional.interpolate(inputs, size, mode="bilinear", antialias=scale < 1)
        return channels_last(super().forward(inputs[:, :3]))  # which also makes grey three channels


class Backbone(Pretrained, NetworkModel):
    name: ClassVar[str] = "backbone"
    package: ClassVar[str] = "timm"
    usual_weights: ClassVar[tuple[str, str]] = ("timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k")
    fills_the_cpu: ClassVar[bool] = True
    ample_size: ClassVar[float | None] = 8
    distortion_scale: ClassVar[float] = 0.8
    knobs: ClassVar[Knobs] = {"learning_rate": Span(0.0001, 0.003), "dropout": Span(0.05, 0.5)}

    side: Annotated[int, Field(ge=32, le=1024)] | None = None
    fine_tune: bool | None = None
    epochs: PositiveFloat = 12.0
    optimizer: Literal["rmsprop", "adam"] = "adam"
    learning_rate: PositiveFloat = 0.0005
    dropout: Share = 0.2

    def usual_batch_size(self, rows: int, device: str) -> int:
        return min(32 if device == "cpu" else 64, max(16, rows // 16))

    def adapted(self, data: ImageFold, device: str) -> Self:
        # Such a network halves an image five times, so a small one gains from being enlarged.
        own = math.sqrt(math.prod(data.features.sharp.shape[2:]))
        side = min((side for side in _SIDES if side >= max(own, 128)), default=_SIDES[0])
        return super().adapted(data, device).with_defaults(side=side)

    def shaped(self, seconds: float, measure: Callable[[ImageModel], Pace]) -> Self:
        """Time grows with an image's area, so one measure tells what each side would cost."""
        assert self.side
        sides = [self.side, *(side for side in _SIDES if side < self.side)]
        pace, cost = (
            measure(self.model_copy(update={"fine_tune": None})),
            {one: (one / self.side) ** 2 for one in sides},
        )
        tunable = [one for one in sides if cost[one] * pace.seconds(min(_EPOCHS_TO_FINE_TUNE, self.epochs)) < seconds]
        if self.fine_tune or (self.fine_tune is None and tunable and tunable[0] >= self.side / 2):
            return self.model_copy(update={"fine_tune": True, "side": (tunable or sides[-1:])[0]})
        # All folds share the embeddings, so two folds' time goes to them.
        embeddable = [one for one in sides if cost[one] * pace.seconds(1 / _TRAINING_COST) < 1.5 * seconds]
        return self.model_copy(update={"fine_tune": False, "side": (embeddable or sides[-1:])[0]})

    def build(self, shape: Shape, classes: tuple[str, ...], random: Randomness) -> nn.Module:
        body, width = self._body()
        head = nn.Linear(width, len(classes))
        nn.init.zeros_(head.weight)  # so that its first errors do not undo what the body knows
        return nn.Sequential(body, Dropout(self.dropout, random), head)

    def measure(self, data: ImageFold, context: Context, seconds: float) -> Pace:
        """Until `fine_tune` is settled, it is an estimate for fine-tuning, from the time that embedding takes."""
        if self.fine_tune:
            return super().measure(_sharpened(data), context, seconds)
        tune_this_thread(context)
        chunks, count = self._embedded_chunks(data.features.sharp, context), 0
        width, began = next(chunks).shape[1], time.perf_counter()
        while time.perf_counter() - began < seconds and (chunk := next(chunks, None)) is not None:
            count += len(chunk)
        per_image, predicted = (time.perf_counter() - began) / max(count, 1), len(data.validation) + len(data.test)
        if self.fine_tune is None:
            return Pace(per_image * predicted, per_image * _TRAINING_COST * len(data.truth))
        blank, began = torch.zeros(1, width).expand(int(data.features.rows.max()) + 1, -1), time.perf_counter()
        self._head(blank, data, context, _LEAST_HEAD_STEPS)
        per_epoch = (time.perf_counter() - began) * self._head_steps(data, 1) / _LEAST_HEAD_STEPS
        known = self._embedding_key(context) in _EMBEDDED.get(data.features.sharp.stock, {})
        return Pace(0, per_epoch, once=0 if known else per_image * (len(data.truth) + predicted))

    def fit(self, data: ImageFold, context: Context) -> Fit:
        if self.fine_tune:
            return super().fit(_sharpened(data), context)
        tune_this_thread(context)
        head = self._head(
            self._embeddings(data.features.sharp.stock, context), data, context, self._head_steps(data, self.epochs)
        )

        def chances(pictures: Pictures) -> Array:
            embeddings = self._embeddings(pictures.sharp.stock, context)
            batches = (embeddings[rows].float() for rows in torch.tensor(pictures.rows).split(4096))
            return loop.predict(head, batches, Precision("cpu")).softmax(dim=1).numpy()

        return Fit(chances(data.validation), chances(data.test))

    def _body(self) -> tuple[nn.Module, int]:
        """From images to embeddings, and their width."""
        import timm

        assert self.side
        with self.loading() as folder:
            network = timm.create_model(f"local-dir:{folder}", pretrained=True, num_classes=0)
        return nn.Sequential(_Presented(self.side, network.pretrained_cfg), network), network.head_hidden_size

    def _embedded_chunks(self, pictures: Pictures, context: Context) -> Iterator[Tensor]:
        with Randomness(0, "cpu").initialising():
            body = self._body()[0]
        body.to(context.device, memory_format=self.memory_format)  # type: ignore[call-overload]
        at_once = min(16 if context.device == "cpu" else 128, len(pictures) // 4 + 1)
        for chunk in pictures.chunks(math.ceil(at_once * (_SIDES[0] / (self.side or 1)))):
            images = as_inputs(torch.from_numpy(chunk).to(context.device))
            yield loop.predict(body, [images], Precision.fastest(context.device)).cpu()

    def _embeddings(self, stock: Stock, context: Context) -> Tensor:
        """Of every image. They never see a label, so all folds share them."""
        with _EMBEDDING:
            made, key = _EMBEDDED.setdefault(stock, {}), self._embedding_key(context)
            if key not in made:
                made.clear()
                whole, every, count = stock.whole(), torch.zeros(0), 0
                for chunk in self._embedded_chunks(whole, context):
                    every = every if count else torch.empty(len(whole), chunk.shape[1], dtype=torch.float16)
                    every[count : count + len(chunk)] = chunk
                    count += len(chunk)
                    if not context.tick(0.9 * count / len(whole)) and count < len(whole):
                        raise RuntimeError("the budget ended before it had seen every image")
                made[key] = every
            return made[key]

    def _embedding_key(self, context: Context) -> tuple[object, ...]:
        return self.weights, self.side, context.device

    def _head_steps(self, data: ImageFold, epochs: float) -> int:
        return math.ceil(epochs * max(len(data.truth) / _HEAD_BATCH, _LEAST_HEAD_STEPS))

    def _head(self, embeddings: Tensor, data: ImageFold, context: Context, steps: int) -> nn.Module:
        random = Randomness(context.seed, "cpu")
        rows = torch.tensor(data.features.rows)
        spread, centre = torch.std_mean(embeddings[rows[:: 1 + len(rows) // 5000]].float(), dim=0)
        scaling = _Standardised(centre, spread.square().mean().sqrt().clamp(1e-6))
        with random.initialising():
            head = nn.Sequential(scaling, Dropout(self.dropout, random), nn.Linear(len(centre), len(data.classes)))
        picks = training_batches(rows, torch.tensor(data.truth), _HEAD_BATCH, random)
        batches = ((embeddings[some].float(), labels) for some, labels in picks)
        optimizer = Adam(list(head.parameters()), _HEAD_RATE, weight_decay=0.1)
        loop.train(head, batches, self.loss(head), [optimizer], Precision("cpu"), steps)
        return head


def _sharpened(data: ImageFold) -> ImageFold:
    return replace(data, features=data.features.sharp, validation=data.validation.sharp, test=data.test.sharp)
