"""Metrics: objects that know their direction and the form of prediction that they need."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.task import scores


class Needs(StrEnum):
    LABEL = "a label"
    CHANCES = "probabilities"
    RANKING = "the likeliest labels, in one cell"
    GRADE = "a label from an ordered scale"
    NUMBER = "a number"


@dataclass(frozen=True)
class Metric:
    name: str
    greater_is_better: bool
    needs: Needs
    compare: Callable[[Array, Array], float]
    """Scores what a submission holds, given the truth first."""
    tuned: bool = False
    """Whether the likeliest answer is not the best one, so that a threshold or an offset is worth fitting."""
    absolute: bool = False
    """Whether errors count by their size, and not by its square."""
    relative: bool = False
    """Whether errors count as ratios, so that the target is best learned in logs."""
    top: int = 0
    """The k of map@k, or 0 if the sample submission must tell."""
    own: Callable[..., float] | None = None
    """A user's function, which has no known best score."""

    @property
    def sign(self) -> int:
        return 1 if self.greater_is_better else -1


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", True, Needs.LABEL, scores.accuracy),
        Metric("balanced-accuracy", True, Needs.LABEL, scores.balanced_accuracy, tuned=True),
        Metric("auc", True, Needs.CHANCES, scores.auc),
        Metric("gini", True, Needs.CHANCES, scores.gini),
        Metric("logloss", False, Needs.CHANCES, scores.log_loss),
        Metric("f1", True, Needs.LABEL, scores.f1, tuned=True),
        Metric("f1-macro", True, Needs.LABEL, scores.macro_f1, tuned=True),
        Metric("f1-micro", True, Needs.LABEL, scores.accuracy),
        Metric("f1-weighted", True, Needs.LABEL, scores.weighted_f1, tuned=True),
        Metric("mcc", True, Needs.LABEL, scores.mcc, tuned=True),
        Metric("qwk", True, Needs.GRADE, scores.qwk, tuned=True),
        Metric("map@k", True, Needs.RANKING, scores.mean_average_precision),
        Metric("rmse", False, Needs.NUMBER, scores.rmse),
        Metric("mse", False, Needs.NUMBER, scores.mse),
        Metric("rmsle", False, Needs.NUMBER, scores.rmsle, relative=True),
        Metric("mae", False, Needs.NUMBER, scores.mae, absolute=True),
        Metric("medae", False, Needs.NUMBER, scores.medae, absolute=True),
        Metric("mape", False, Needs.NUMBER, scores.mape, tuned=True, absolute=True, relative=True),
        Metric("smape", False, Needs.NUMBER, scores.smape, tuned=True, absolute=True, relative=True),
        Metric("r2", True, Needs.NUMBER, scores.r2),
    )
}

_ERROR = "(error|err)"
_SPELLINGS = {
    "accuracy": "(categorization|classification)?accuracy",
    "balanced-accuracy": "balancedaccuracy",
    "auc": "(roc)?auc(roc)?|areaunder(the)?(roc|receiveroperatingcharacteristic)curve",
    "gini": "(normalized)?gini(coefficient|index)?",
    "logloss": "(multiclass|binary)?(log|logarithmic)loss|multiclassloss|crossentropy",
    "f1": "(binary)?f1(binary)?",
    **{f"f1-{kind}": f"f1?{kind}|{kind}(averaged?)?f1?" for kind in ("macro", "micro", "weighted")},
    "mcc": "mcc|matthewsc(orrelation(coefficient)?|orrcoef)",
    "qwk": "qwk|quadraticweighted(cohens?)?kappa",
    "rmse": f"(mc)?rmse|rootmeansquared?{_ERROR}",
    "mse": f"mse|meansquared?{_ERROR}",
    "rmsle": f"(mc)?rmsle|rootmeansquared?log(arithmic)?{_ERROR}",
    "mae": f"mae|meanabsolute{_ERROR}",
    "medae": f"medae|medianabsolute{_ERROR}",
    "mape": f"mape|meanabsolutepercent(age)?{_ERROR}",
    "smape": f"smape|symmetricmeanabsolutepercent(age)?{_ERROR}",
    "r2": "r2|rsquared|coefficientofdetermination",
}
"""Over names in lower case, without their punctuation or the word "score"."""


def find_metric(name: str) -> Metric:
    """By Kaggle's display name or ours."""
    plain = re.sub(r"[\W_]|score", "", name.lower().replace("²", "2")).removeprefix("meancolumnwise")
    if ranked := re.fullmatch(r"(?:map|meanaverageprecision)(?:at)?(k|[1-9]\d?)", plain):
        return METRICS["map@k"] if ranked[1] == "k" else ranking_metric(int(ranked[1]))
    for short, spelling in _SPELLINGS.items():
        if re.fullmatch(spelling, plain):
            return METRICS[short]
    raise InputError(
        f"The metric {name!r} is not one that kagglebot knows. If one of these means the same, give it as --metric "
        f"or as `metric` in kagglebot.toml: {', '.join(METRICS)}."
    )


def ranking_metric(top: int) -> Metric:
    return replace(METRICS["map@k"], name=f"map@{top}", top=top)
