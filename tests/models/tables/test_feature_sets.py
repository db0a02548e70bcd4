from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from kagglebot.models.base import Context
from kagglebot.models.tables.added_columns import added_columns
from kagglebot.models.tables.features import encoded
from kagglebot.models.tables.lessons import subjects_of
from kagglebot.models.tables.seasonal import Seasonal
from kagglebot.task.splits import REFIT
from kagglebot.training.folds import table_fold
from tests import samples
from tests.table_samples import conclusions, files, rows, sales, understood


def lesson_of(task, fold=0):
    return table_fold(task.features, task.split, subjects_of(task.targets), fold).lessons[0]


@pytest.mark.parametrize("telling", [True, False])
def test_last_digits_are_encoded_only_if_they_tell(telling, tmp_path):
    cents, noise = np.random.default_rng(1).integers(100_000, 900_000, 3000), rows(3000)[1]
    given = files(pd.DataFrame({"id": range(3000), "price": cents / 100}), noise + 3 * telling * (cents % 10 == 9))
    lesson = lesson_of(understood(tmp_path, given))
    assert (bool(list(encoded(lesson, "digits"))), list(encoded(lesson, "values"))) == (telling, [])


def test_lags_are_a_whole_horizon_old_and_of_the_rows_own_series(tmp_path):
    task = understood(tmp_path, sales(), metric="rmse")
    lesson, timeline = lesson_of(task, REFIT), task.features.timeline
    assert conclusions(task, "forecast") == ["3 series by shop, 120 days ahead"]
    marked = (timeline.days[lesson.learned] == timeline.days[1500]) & (timeline.series[lesson.learned] == 1)
    lags = np.nan_to_num(list(added_columns(replace(lesson, truth=marked * 1.0), "forecast")))
    reached = lesson.rows[lags.any(axis=0)]
    assert set(timeline.series[reached]) == {1}
    assert timeline.days[reached].min() - timeline.days[1500] == 126


@pytest.mark.parametrize("metric", ["rmse", "smape"])
def test_seasonal_carries_the_trend_and_a_holiday_forward(metric, tmp_path):
    given = sales()
    task = understood(tmp_path, given, metric=metric, country="norway")
    data = table_fold(task.features, task.split, subjects_of(task.targets), REFIT)
    ratios = (
        task.targets[0].decide(Seasonal(logs=metric == "rmse", drift=0.03).fit(data, Context()).test)
        / given["solution.csv"]["y"]
    )
    assert (given["test.csv"]["date"] == "2021-05-17").any()
    assert np.abs(np.log(ratios)).mean() < 0.03
    assert np.abs(np.log(ratios)).max() < 0.3


@pytest.mark.parametrize("days", [np.arange(450) // 10, np.random.default_rng(0).exponential(1, 450).cumsum()])
def test_later_rows_that_are_no_series_are_no_forecast(days, tmp_path):
    table, signal = rows()
    dated = table.assign(date=(pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")).round("s"))
    task = understood(tmp_path, files(dated, signal))
    assert (task.split.by_time, task.features.timeline) == (True, None)


@pytest.mark.parametrize(("step", "count", "cycle"), [("h", 2000, 24), ("W", 300, 365.25 / 7), ("MS", 120, 12)])
def test_one_series_is_forecast_at_any_step_with_its_date_as_the_id(step, count, cycle, tmp_path, cli):
    place = np.arange(count)
    amount = pd.Series(
        place / count * 4 + 3 * np.sin(2 * np.pi * place / cycle) + np.random.default_rng(0).normal(0, 0.2, count)
    )
    given = files(
        pd.DataFrame({"date": pd.date_range("2010-01-01", periods=count, freq=step)}),
        amount,
        held=place >= 0.85 * count,
    )
    result = cli("run", samples.write(tmp_path / "data", given), "--json").json
    assert (result["recipe"], result["public_score"] < 0.4) == ("seasonal", True), result["public_score"]
