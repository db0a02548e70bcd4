"""What holds for every table model."""

import numpy as np
import pytest

from kagglebot.models.base import Context
from kagglebot.models.catalog import load_model
from kagglebot.models.tables.judge import Judge, verdict_of
from kagglebot.models.tables.lessons import subjects_of
from kagglebot.training.folds import table_fold
from tests import samples
from tests.table_samples import classes, files, rows, understood

TABLE, SIGNAL = rows()
TABLE["note"] = [f"row {row} is said to be {colour} by all" for row, colour in enumerate(TABLE["colour"])]
TABLE["noise"] = TABLE["noise"].mask(TABLE["noise"] > 1)
ANY_TABLE = [name for name in samples.from_scratch("tables") if name != "seasonal"]
SMALL = {"rounds": 40, "trees": 20, "epochs": 10, "steps": 40}


def first_fold(folder, truth, metric):
    task = understood(folder, files(TABLE, truth), metric=metric)
    return task, table_fold(task.features, task.split, subjects_of(task.targets), 0)


def small(name, task):
    kind = load_model(name, "tables")
    return kind(**{key: size for key, size in SMALL.items() if key in kind.model_fields}).adapted(task.features)


@pytest.mark.parametrize(
    ("truth", "metric", "bar"),
    [
        (classes(SIGNAL, [0, 1]), "auc", 0.9),
        (classes(SIGNAL, "abc"), "accuracy", 0.6),
        (SIGNAL * 1e4 + 1e6, "mae", -6000),
    ],
    ids=["two classes", "three classes", "number"],
)
@pytest.mark.parametrize("name", ANY_TABLE)
def test_it_tunes_itself_learns_and_repeats_itself(name, truth, metric, bar, tmp_path):
    task, data = first_fold(tmp_path, truth, metric)
    target, model, (lesson,) = task.targets[0].at(task.split.folds == 0), small(name, task), data.lessons
    judge = Judge(lambda predictions: target.loss(lesson.outputs(predictions[:60])), 0.1)
    assert model.explore(lesson, Context(), judge).per_unit > 0
    model = model.tuned(verdict_of([judge.losses], 1))
    fit = model.fit(data, Context())
    assert target.gain(target.decide(fit.validation)) > bar
    assert fit.test.shape == (150, target.outputs)
    assert model.fit(data, Context()).test == pytest.approx(fit.test)


@pytest.mark.parametrize("name", ["lightgbm", "catboost", "xgboost", "tabm", "rf"])
def test_it_stops_when_told_and_still_predicts(name, tmp_path):
    task, data = first_fold(tmp_path, SIGNAL, "rmse")
    heard = []
    fit = (
        load_model(name, "tables")()
        .adapted(task.features)
        .fit(data, Context(tick=lambda part: bool(heard.append(part))))
    )
    assert len(heard) == 1
    assert np.isfinite(fit.test).all()


@pytest.mark.parametrize("name", ANY_TABLE)
def test_it_heeds_row_weights(name, tmp_path):
    liars = TABLE["id"] % 2 == 1
    given = files(TABLE.assign(trust=np.where(liars, 0.001, 1)), SIGNAL.where(~liars, -SIGNAL))
    task = understood(tmp_path, given, weight="trust")
    fit = small(name, task).fit(table_fold(task.features, task.split, subjects_of(task.targets), 0), Context())
    assert np.corrcoef(fit.test[:, 0], SIGNAL[300:])[0, 1] > 0.7


def test_one_setting_is_chosen_for_all_folds():
    judges = [Judge(lambda predictions: predictions[0], 1) for _ in range(2)]
    for judge, losses in zip(judges, ([9, 4, 5], [900, 700, 500, 600]), strict=True):
        for setting, loss in enumerate(losses):
            judge.hear((setting,), np.array([loss]))
    verdict = verdict_of([judge.losses for judge in judges], 1)
    assert (verdict.best, verdict.open_ended) == ((2,), False)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["tabm", "catboost"])
def test_the_gpu_learns_as_the_cpu_does(name, tmp_path):
    pytest.importorskip(load_model(name, "tables").library)
    task, data = first_fold(tmp_path, SIGNAL, "rmse")
    on_cpu, on_gpu = (small(name, task).fit(data, Context(device)).test[:, 0] for device in ("cpu", "cuda"))
    assert np.corrcoef(on_cpu, on_gpu)[0, 1] > 0.95
