"""What is to be predicted, and in what form: from train's columns, the sample submission and the metric's name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.own_code import is_import_path
from kagglebot.task.findings import GIVEN, Finding, Hints
from kagglebot.task.labels import MIN_ROWS, clean_labels, encode_classes, is_one_hot
from kagglebot.task.metrics import METRICS, Metric, Needs, find_metric, ranking_metric
from kagglebot.task.numbers import as_numbers
from kagglebot.task.own_metric import in_its_own_terms, load_metric
from kagglebot.task.submission import Sample, as_number
from kagglebot.task.target import Target
from kagglebot.task.usual_metric import usual_metric

_POSITIVE_WORDS = {"true", "yes", "y", "t", "positive", "pos"}
_WHY_POSITIVE = "it is the larger number, a word such as yes, or else the later in the alphabet"


@dataclass(frozen=True)
class Goal:
    targets: tuple[Target, ...]
    rows: Array
    """The training rows that have every target."""
    findings: list[Finding]


def read_goal(
    cells: pd.DataFrame, sample: Sample, metric_name: str | None, hints: Hints, comma_separated: bool
) -> Goal:
    """`cells` holds train's target columns as text, in the order of the sample's columns."""
    metric, reason = _choose_metric(cells, sample, metric_name, hints)
    if metric.needs is Needs.NUMBER:
        values = pd.DataFrame({name: _numbers(cells[name], comma_separated) for name in cells.columns}, cells.index)
        values = values.dropna()
    else:
        examples = sample.example if len(sample.example) == cells.shape[1] else ["0"]
        labelled = (clean_labels(cells[name], one) for name, one in zip(cells.columns, examples, strict=True))
        values = pd.concat(labelled, axis=1, join="inner")
    if len(values) < MIN_ROWS:
        raise InputError(f"Training needs at least {MIN_ROWS} rows that have a target, and there are {len(values)}.")
    targets = tuple(map(in_its_own_terms, _targets(values, sample, metric, hints)))
    findings = [Finding("metric", metric.name, reason, notable=True), _form(targets)]
    findings += [
        Finding(
            "positive class", f"{target.classes[1]!r} in {target.name!r}", GIVEN if hints.positive else _WHY_POSITIVE
        )
        for target in targets
        if len(target.classes) == 2 and len(target.columns) == 1 and _has_a_positive(metric)
    ]
    if dropped := len(cells) - len(values):
        findings.append(Finding("left out", f"{dropped} training rows", "their target is missing", notable=True))
    return Goal(targets, values.index.to_numpy(), findings)


def _has_a_positive(metric: Metric) -> bool:
    return metric.needs is Needs.CHANCES or metric.name == "f1"


def _choose_metric(cells: pd.DataFrame, sample: Sample, name: str | None, hints: Hints) -> tuple[Metric, str]:
    if hints.metric and is_import_path(hints.metric):  # never the host's name: that would run what a stranger names
        metric, reason = load_metric(hints.metric, hints.root), GIVEN
    elif hints.metric or name is not None:
        metric = find_metric(hints.metric or name or "")
        reason = GIVEN if hints.metric else f"Kaggle calls it {name!r}"
    else:
        metric, reason = METRICS[usual_metric(cells, sample)], "none was given, and it is the usual one for this form"
    if metric.needs is Needs.RANKING and not metric.top:
        if (top := len(sample.example[0].split())) < 2:
            raise InputError("The sample submission does not show the k of map@k. Give it, as in --metric map@3.")
        metric = ranking_metric(top)
    return metric, reason


def _numbers(cells: "pd.Series[str]", comma_separated: bool) -> Array:
    numbers, strays = as_numbers(cells, comma_separated)
    if strays.any():
        row = int(strays.argmax())
        raise InputError(
            f"The metric needs numbers in column {cells.name!r}, but row {row + 1} of the train file has "
            f"{cells.iloc[row]!r}. Correct that cell, or set another --metric."
        )
    return numbers


def _targets(values: pd.DataFrame, sample: Sample, metric: Metric, hints: Hints) -> tuple[Target, ...]:
    asked = sample.header[1:]
    if len(asked) > values.shape[1]:
        return (_class_columns(values.iloc[:, 0], asked, metric),)
    if len(asked) > 1 and metric.needs is Needs.CHANCES and is_one_hot(values):
        truth = (values.astype(float) == 1).to_numpy().argmax(axis=1)
        return (Target(", ".join(values.columns), asked, asked, truth, metric),)
    pairs = zip(values.columns, asked, strict=True)
    if metric.needs is Needs.NUMBER:
        return tuple(_number_target(name, column, values[name].to_numpy(), metric) for name, column in pairs)
    return tuple(_class_target(values[name], column, metric, hints) for name, column in pairs)


def _number_target(name: str, column: str, truth: Array, metric: Metric) -> Target:
    if metric.name == "rmsle" and truth.min() < 0:
        raise InputError(f"Column {name!r} has negative values, which rmsle cannot score. Set another --metric.")
    offset = None
    if metric.relative and truth.min() >= 0:
        offset = 1.0 if metric.name == "rmsle" or truth.min() == 0 else 0.0
    return Target(name, (column,), (), truth, metric, offset)


def _class_target(labels: "pd.Series[str]", column: str, metric: Metric, hints: Hints) -> Target:
    truth, classes = encode_classes(labels)
    name = str(labels.name)
    if _has_a_positive(metric) and len(classes) != 2:
        fix = "Say which: --metric f1-macro, f1-micro or f1-weighted." if metric.name == "f1" else "Check --metric."
        raise InputError(f"Here {metric.name} needs two classes, but column {name!r} has {len(classes)}. {fix}")
    if metric.needs is Needs.GRADE and None in map(as_number, classes):
        raise InputError(f"qwk needs grades that are numbers, so that their order is known, but {name!r} has words.")
    if metric.needs is Needs.RANKING and any(len(label.split()) > 1 for label in classes):
        raise InputError(f"Column {name!r} has several words in a cell. Only one true label a row is handled.")
    target = Target(name, (column,), classes, truth, metric)
    if len(classes) == 2 and _positive(classes, column, hints) == classes[0]:
        return replace(target, classes=classes[::-1], truth=1 - truth)
    return target


def _positive(classes: tuple[str, ...], column: str, hints: Hints) -> str:
    if hints.positive is not None:
        if hints.positive not in classes:
            raise InputError(f"`positive` is {hints.positive!r}, but the classes are {' and '.join(classes)}.")
        return hints.positive
    named = [label for label in classes if label.lower() == column.lower() or label.lower() in _POSITIVE_WORDS]
    return named[-1] if named else classes[1]


def class_of_column(labels: Sequence[str], columns: Sequence[str]) -> list[str] | None:
    """The label that each column stands for, bare or after a shared prefix. None if a label has no column."""
    prefixes = {"", *(columns[0][: mark.end()] for mark in re.finditer(r"[_ .-]|\D(?=\d)", columns[0]))}
    for prefix in sorted(prefixes, key=len):
        spelled = {label.lower(): label for label in labels} | {label: label for label in labels}
        bare = (column.removeprefix(prefix) for column in columns)
        classes = [spelled.get(name, spelled.get(name.lower(), name)) for name in bare]
        if set(labels) <= set(classes):
            return classes
    return None


def _class_columns(labels: "pd.Series[str]", asked: tuple[str, ...], metric: Metric) -> Target:
    classes = class_of_column([str(label) for label in labels.unique()], asked)
    if classes is None or metric.needs is not Needs.CHANCES:
        raise InputError(
            f"The sample submission has {len(asked)} columns to predict. They should be the classes of "
            f"{labels.name!r}, scored as probabilities, or each be a column of train. Check --target and --metric."
        )
    truth = pd.Index(classes).get_indexer(pd.Index(labels)).astype(np.int64)
    return Target(str(labels.name), asked, tuple(classes), truth, metric)


def _form(targets: Sequence[Target]) -> Finding:
    first = targets[0]
    form = str(first.metric.needs)
    if first.metric.needs is Needs.CHANCES:
        form = "a probability for each class" if len(first.columns) > 1 else "one probability"
    if first.classes:
        form += f" ({len(first.classes)} classes)"
    if len(targets) > 1:
        form += f", for each of {len(targets)} targets"
    return Finding("submission", form, f"it is what {first.metric.name} scores, in the sample's columns", notable=True)
