"""CatBoost."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from kagglebot.models.base import Context, Knobs, Span
from kagglebot.models.tables.boosting import GPU_ROWS, Booster, KeepGoing, Stages
from kagglebot.models.tables.features import for_trees
from kagglebot.models.tables.lessons import Lesson
from kagglebot.task.table import Table

_MOST_TRIAL_ROUNDS = 256
"""CatBoost cannot be judged as it trains, so a trial goes this far if it has the time."""


@dataclass
class _Callback:
    going: KeepGoing

    def after_iteration(self, info: Any) -> bool:
        return self.going(info.iteration)


class CatBoost(Booster):
    name: ClassVar[str] = "catboost"
    library: ClassVar[str] = "catboost"
    uses_accelerator: ClassVar[bool] = True
    runs_alone: ClassVar[bool] = True  # its Python logging is not safe across threads
    takes_every_gpu: ClassVar[bool] = True
    trial_rate: ClassVar[float] = 0.15
    least_rate: ClassVar[float] = 0.03
    knobs: ClassVar[Knobs] = {**Booster.knobs, "depth": Span(3, 8)}

    depth: Annotated[int, Field(ge=1, le=16)] | None = None

    def device_among(self, device: str, rows: int) -> str:
        return device if device == "cuda" and rows >= GPU_ROWS else "cpu"

    def adapted(self, table: Table) -> Self:
        return super().adapted(table).with_defaults(depth=4 if table.train_rows < 3000 else 6)

    def stages(self, lesson: Lesson, context: Context, rate: float, stops: Sequence[int], going: KeepGoing) -> Stages:
        import catboost

        learned, predicted = for_trees(lesson, self.features)
        stops = [stop for stop in stops if stop <= _MOST_TRIAL_ROUNDS or len(stops) == 1]
        on_gpu = context.device == "cuda"
        loss = {0: "MAE" if lesson.absolute else "RMSE", 2: "Logloss"}.get(lesson.classes, "MultiClass")
        params = {
            "loss_function": loss,
            "iterations": stops[-1],
            "learning_rate": rate,
            "depth": self.depth,
            "l2_leaf_reg": self.l2,
            "bootstrap_type": "Bernoulli",
            "subsample": self.row_share,
            "border_count": 32 if len(learned) < 3000 else 128,
            "boosting_type": "Plain",
            "leaf_estimation_iterations": 1,
            "thread_count": context.threads,
            "random_seed": context.seed,
            "allow_writing_files": False,
            "logging_level": "Silent",
            **({"task_type": "GPU"} if on_gpu else {"rsm": self.column_share}),
        }
        train = catboost.Pool(learned, lesson.truth, weight=lesson.weights, thread_count=context.threads)
        asked, model = catboost.Pool(predicted, thread_count=context.threads), catboost.CatBoost(params)
        if on_gpu:  # which takes no callbacks
            going(0)
            going(model.fit(train).tree_count_)
        else:
            model.fit(train, callbacks=[_Callback(going)])
        for stop in sorted({min(stop, model.tree_count_) for stop in stops}):
            yield stop, model.predict(asked, "RawFormulaVal", ntree_end=stop, thread_count=context.threads)
