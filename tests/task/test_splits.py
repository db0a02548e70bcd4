import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, StratifiedKFold

from kagglebot.task.splits import REFIT
from tests.table_samples import classes, files, rows, understood


@pytest.mark.parametrize(("metric", "splitter"), [("accuracy", StratifiedKFold), ("rmse", KFold)])
def test_the_default_is_the_split_that_the_community_shares(metric, splitter, tmp_path):
    table, signal = rows()
    truth = classes(signal, [0, 1, 2])
    folds = understood(tmp_path, files(table, truth), metric=metric).split.folds
    for fold, (_, held) in enumerate(splitter(5, shuffle=True, random_state=42).split(truth[:300], truth[:300])):
        assert np.flatnonzero(folds == fold).tolist() == held.tolist()


@pytest.mark.parametrize("as_dates", [True, False])
def test_when_test_comes_later_every_fold_looks_ahead(as_dates, tmp_path):
    table, signal = rows()
    day = np.arange(450) // 3
    table["when"] = pd.Timestamp(2020, 1, 1) + pd.to_timedelta(day, "D") if as_dates else day
    split = understood(tmp_path, files(table, signal, held=day >= 130)).split
    day = day[day < 130]
    assert split.count == 3
    for fold in range(split.count):
        assert day[split.learned(fold)].max() < day[split.folds == fold].min()
        assert len(set(day[split.folds == fold])) == 20
    assert (split.folds == split.count).any()  # the earliest rows, which nothing predicts
    assert split.learned(REFIT).all()


@pytest.mark.parametrize("by", ["days", "ids", "setting"])
def test_what_test_never_shares_with_train_is_never_shared_between_folds(by, tmp_path):
    table, signal = rows()
    group = np.arange(450) // 5
    if by == "days":
        table["when"] = pd.Timestamp(2020, 1, 1) + pd.to_timedelta(group * 24 + np.arange(450) % 5, "h")
    elif by == "ids":
        table["id"] = [f"{one:04}_{row % 5:02}" for row, one in enumerate(group)]
    else:
        table["patient"] = group
    held = group % 3 == 1
    split = understood(tmp_path, files(table, signal, held=held), group="patient" if by == "setting" else None).split
    assert set(split.folds) == set(range(5))
    for parts in (split.folds, split.blocks):
        assert pd.Series(parts).groupby(group[~held]).nunique().max() == 1


def test_dates_that_test_shares_change_nothing(tmp_path):
    table, signal = rows()
    table["when"] = pd.Timestamp(2020, 1, 1) + pd.to_timedelta(np.arange(450) % 50, "D")
    assert understood(tmp_path, files(table, signal)).split.finding.conclusion == "5, shuffled"
