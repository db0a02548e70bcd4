"""Extra training rows, fold files, and the warning that test differs."""

import numpy as np
import pandas as pd
import pytest

from kagglebot.errors import InputError
from kagglebot.models.tables.added_columns import added_columns
from kagglebot.models.tables.lessons import subjects_of
from kagglebot.task.drift import with_drift
from kagglebot.training.folds import table_fold, table_rows
from tests import samples, stand_in
from tests.table_samples import classes, conclusions, files, rows, understood

TABLE, SIGNAL = rows()
GIVEN = files(TABLE, classes(SIGNAL, ["no", "yes"]))
MORE, MORE_SIGNAL = rows(200, seed=1)
MORE["id"] += 1000
EXTRA = MORE.assign(y=classes(MORE_SIGNAL, ["no", "yes"]))


def test_a_file_with_trains_columns_is_learned_from_and_never_validated_on(tmp_path):
    plain = understood(tmp_path / "plain", GIVEN)
    copies = pd.concat([GIVEN["train.csv"][:7], GIVEN["test.csv"][:3].assign(y="yes")]).assign(id=range(2000, 2010))
    others = {"training_extra.csv": pd.concat([EXTRA, copies]), "test_answers.csv": EXTRA.assign(size=0)}
    task = understood(tmp_path / "more", GIVEN | others)
    assert conclusions(task, "extra rows") == ["200 from training_extra.csv"]
    for fold in range(5):
        learned, validation, _ = table_rows(task.features, task.split, fold)
        assert validation.tolist() == table_rows(plain.features, plain.split, fold)[1].tolist()
        assert set(range(300, 500)) <= set(learned)
    assert not understood(tmp_path / "more", {}, extra_data=()).features.extra_rows


@pytest.mark.parametrize("with_ids", [True, False])
def test_an_edited_copy_of_train_is_never_learned_from(with_ids, tmp_path):
    copy = pd.concat([GIVEN["train.csv"].round(1), EXTRA]).drop(columns=[] if with_ids else "id")
    assert conclusions(understood(tmp_path, GIVEN | {"train_clean.csv": copy}), "not used") == ["train_clean.csv"]
    assert understood(tmp_path, {}, extra_data=("train_clean.csv",), root=tmp_path).features.extra_rows == 200


def test_a_file_with_tests_ids_is_passed_over(tmp_path):
    labelled = GIVEN["test.csv"].round(1).assign(y=GIVEN["solution.csv"]["y"])
    assert not understood(tmp_path, GIVEN | {"full.csv": labelled}).features.extra_rows


def test_a_lookup_member_reads_them_without_learning_from_them(tmp_path):
    task = understood(tmp_path, GIVEN | {"training_extra.csv": EXTRA})
    (lesson,) = table_fold(task.features, task.split, subjects_of(task.targets), 0, "lookup").lessons
    assert lesson.learned.max() < 300
    means, _ = added_columns(lesson, "plain")
    assert np.corrcoef(means[: len(lesson.truth)], lesson.truth)[0, 1] > 0.3


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        (EXTRA.assign(y=(EXTRA["y"] == "yes").astype(int)), "values that train's could not"),
        (EXTRA.assign(size="big"), "'size'"),
    ],
)
def test_a_file_that_does_not_fit_is_an_error_if_named_and_is_otherwise_passed_over(extra, words, tmp_path):
    assert conclusions(understood(tmp_path, GIVEN | {"more.csv": extra}), "not used") == ["more.csv"]
    with pytest.raises(InputError, match=words):
        understood(tmp_path, {}, extra_data=("more.csv",), root=tmp_path)


@pytest.mark.parametrize("hints", [{}, {"group": "day"}], ids=["by time", "by group"])
def test_a_fold_does_not_learn_the_extra_rows_of_its_own_period_or_group(hints, tmp_path):
    given = files(TABLE.assign(day=TABLE["id"] // 5 + 0.5), SIGNAL)
    task = understood(
        tmp_path, given | {"more.csv": MORE.assign(day=np.arange(200) % 60 + 0.5, y=MORE_SIGNAL)}, **hints
    )
    days = task.features.columns["day"].to_numpy()
    for fold in range(task.split.count):
        learned, validation, _ = table_rows(task.features, task.split, fold)
        assert (learned >= 300).any()
        assert not set(days[learned]) & set(days[validation])
        assert hints or days[learned].max() < days[validation].min()


def test_a_kaggle_data_set_is_downloaded_once(toy, server, cli, configure):
    more = MORE.drop(columns=["id", "noise"]).assign(y=classes(MORE_SIGNAL, [0, 1, 2]))
    server.datasets["someone+original"] = stand_in.zipped(
        {"rows.csv": more.to_csv(index=False), "notes.csv": "a,b\n1,2"}
    )
    configure(competition="toy", extra_data="someone/original")
    assert "from rows.csv" in cli("inspect").out
    assert cli("run", "--recipe", "good.toml", "--json").json["validation_rows"] == 600
    assert len(server.headers_of("DownloadDataset")) == 1
    configure(competition="toy", extra_data="someone/else")
    ran = cli("inspect")
    assert (ran.status, "someone/else" in ran.err) == (2, True)


def test_a_fold_file_is_matched_by_id(tmp_path):
    folds = pd.DataFrame({"ID": range(300), "note": "mine", "kfold": np.arange(300) % 4 * 10 - 10})
    samples.write(tmp_path, {"folds.csv": folds[::-1]})
    split = understood(tmp_path / "data", GIVEN, folds="folds.csv", root=tmp_path).split
    assert (split.count, split.folds[:4].tolist()) == (3, [3, 0, 1, 2])
    samples.write(tmp_path, {"folds.csv": folds.assign(ID=folds["ID"] + 1)})
    with pytest.raises(InputError, match="does not hold the train file's ids"):
        understood(tmp_path / "data", GIVEN, folds="folds.csv", root=tmp_path)


def test_a_column_that_differs_in_test_is_named(tmp_path):
    assert not conclusions(with_drift(understood(tmp_path, GIVEN)), "warning")
    shifted = GIVEN | {"test.csv": GIVEN["test.csv"].assign(noise=lambda test: test["noise"] + 2)}
    assert conclusions(with_drift(understood(tmp_path, shifted)), "warning") == ["train and test differ in noise"]


def test_a_group_column_of_words_need_not_be_in_test(tmp_path):
    train = GIVEN["train.csv"].assign(ward=[f"ward {row % 20}" for row in range(300)])
    assert understood(tmp_path, GIVEN | {"train.csv": train}, group="ward").split.groups.max() == 19
