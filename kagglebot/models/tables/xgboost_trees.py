"""XGBoost."""

from collections.abc import Sequence
from typing import ClassVar, Self

from pydantic import PositiveInt

from kagglebot.models.base import Context, Knobs, Span
from kagglebot.models.tables.boosting import GPU_ROWS, Booster, KeepGoing, Stages, round_by_round
from kagglebot.models.tables.features import for_trees
from kagglebot.models.tables.lessons import Lesson
from kagglebot.task.table import Table


class XgBoost(Booster):
    name: ClassVar[str] = "xgboost"
    library: ClassVar[str] = "xgboost"
    uses_accelerator: ClassVar[bool] = True
    knobs: ClassVar[Knobs] = {**Booster.knobs, "depth": Span(2, 10)}

    depth: PositiveInt | None = None

    def device_among(self, device: str, rows: int) -> str:
        import xgboost

        return device if device == "cuda" and rows >= GPU_ROWS and xgboost.build_info()["USE_CUDA"] else "cpu"

    def adapted(self, table: Table) -> Self:
        return (
            super()
            .adapted(table)
            .with_defaults(depth=3 if table.train_rows < 3000 else 5 if table.train_rows < 300_000 else 8)
        )

    def stages(self, lesson: Lesson, context: Context, rate: float, stops: Sequence[int], going: KeepGoing) -> Stages:
        import xgboost

        learned, predicted = for_trees(lesson, self.features)
        bins = 64 if len(learned) < 5000 else 256
        train = xgboost.QuantileDMatrix(
            learned, lesson.truth, weight=lesson.weights, max_bin=bins, nthread=context.threads
        )
        asked = xgboost.DMatrix(predicted, nthread=context.threads)
        number = "reg:absoluteerror" if lesson.absolute else "reg:squarederror"
        params = {
            "objective": {0: number, 2: "binary:logistic"}.get(lesson.classes, "multi:softprob"),
            "num_class": lesson.classes if lesson.classes > 2 else 0,
            "eta": rate,
            "max_depth": self.depth,
            "max_bin": bins,
            "subsample": self.row_share,
            "colsample_bylevel": self.column_share,
            "lambda": self.l2,
            "device": f"cuda:{context.lane}" if context.device == "cuda" else "cpu",
            "nthread": context.threads,
            "seed": context.seed,
            "verbosity": 0,
        }
        booster = xgboost.Booster(params, [train, asked])  # it keeps their margins, so a stage costs only its new trees
        return round_by_round(
            lambda done: booster.update(train, done), lambda: booster.predict(asked, output_margin=True), stops, going
        )
