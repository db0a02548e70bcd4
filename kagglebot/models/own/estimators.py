"""Any estimator with scikit-learn's fit and predict."""

import time
from typing import Any, ClassVar, Literal, Self

import numpy as np

from kagglebot.arrays import Array, some_of
from kagglebot.models.base import Context, Fit, ImageFold, ImageModel, Pace, Unsized
from kagglebot.models.own.base import Own
from kagglebot.models.pixel_columns import as_columns
from kagglebot.models.tables.base import TableModel, from_margins
from kagglebot.models.tables.feature_sets import FeatureSet
from kagglebot.models.tables.features import for_networks
from kagglebot.models.tables.judge import Judge, Verdict
from kagglebot.models.tables.lessons import Lesson
from kagglebot.own_code import loaded

_COST_POWER = 1.4
"""Between a linear model's and a kernel machine's. An estimator cannot be stopped, so its time must not be missed."""
_TRIAL_IMAGES = 600


class Estimator(Own, Unsized):
    name: ClassVar[str] = "estimator"

    def predictions(
        self, learned: Any, truth: Array, predicted: Any, classes: int, seed: int, weights: Array | None = None
    ) -> Array:
        from sklearn.base import clone, is_classifier, is_regressor

        given = loaded(self.source)
        ready = hasattr(given, "fit") and not isinstance(given, type)
        estimator = clone(given).set_params(**self.arguments) if ready else self.made()
        if hasattr(estimator, "__sklearn_tags__") and (is_regressor if classes else is_classifier)(estimator):
            raise TypeError(f"this competition needs a {'classifier' if classes else 'regressor'}")
        params = estimator.get_params() if hasattr(estimator, "get_params") else {}
        if unseeded := [name for name, value in params.items() if name.endswith("random_state") and value is None]:
            estimator.set_params(**dict.fromkeys(unseeded, seed % 2**31))
        step = f"{estimator.steps[-1][0]}__" if hasattr(estimator, "steps") else ""
        estimator.fit(learned, truth, **({} if weights is None else {f"{step}sample_weight": weights}))
        if not classes:
            return np.asarray(estimator.predict(predicted), float).reshape(-1, 1)
        if hasattr(estimator, "predict_proba"):
            return np.asarray(estimator.predict_proba(predicted))
        if hasattr(estimator, "decision_function"):
            return from_margins(np.asarray(estimator.decision_function(predicted)), classes)
        return np.eye(classes)[np.ravel(estimator.predict(predicted)).astype(int)]


class TableEstimator(Estimator, TableModel):
    library: ClassVar[str] = "sklearn"
    most_trial_rows: ClassVar[int] = 5000
    cost_power: ClassVar[float] = _COST_POWER

    features: Literal["raw"] | FeatureSet = "plain"

    def explore(self, lesson: Lesson, context: Context, judge: Judge) -> Pace:
        began = time.perf_counter()
        judge.hear((), self.learn(lesson, context))
        return Pace(0, time.perf_counter() - began)

    def tuned(self, verdict: Verdict) -> Self:
        return self

    def learn(self, lesson: Lesson, context: Context) -> Array:
        learned, predicted = lesson.frames() if self.features == "raw" else for_networks(lesson, self.features)[:2]
        outputs = self.predictions(learned, lesson.natural, predicted, lesson.classes, context.seed, lesson.weights)
        return lesson.from_natural(outputs)


class ImageEstimator(Estimator, ImageModel):
    def measure(self, data: ImageFold, context: Context, seconds: float) -> Pace:
        some, began = some_of(np.arange(len(data.truth)), _TRIAL_IMAGES), time.perf_counter()
        part = len(some) / len(data.truth)
        asked = as_columns(data.test.at(slice(1 + int(part * len(data.test)))))
        self._chances(as_columns(data.features.at(some)), data.truth[some], asked, len(data.classes), context.seed)
        return Pace(0, (time.perf_counter() - began) / part**_COST_POWER)

    def fit(self, data: ImageFold, context: Context) -> Fit:
        asked = as_columns(data.validation, data.test)
        chances = self._chances(as_columns(data.features), data.truth, asked, len(data.classes), context.seed)
        validation, test = np.split(chances, [len(data.validation)])
        return Fit(validation, test)

    def _chances(self, learned: Array, truth: Array, predicted: Array, classes: int, seed: int) -> Array:
        learned /= 255
        predicted /= 255
        present, truth = np.unique(truth, return_inverse=True)
        return self.predictions(learned, truth, predicted, len(present), seed) @ np.eye(classes)[present]
