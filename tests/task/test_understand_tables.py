import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

from kagglebot.errors import InputError
from kagglebot.task.understand import understand
from tests.table_samples import classes, conclusions, files, rows, understood

TABLE, SIGNAL = rows()
FLAG = classes(SIGNAL, [0, 1])
WORDS = classes(SIGNAL, ["a", "b", "c"])


@pytest.mark.parametrize(
    ("targets", "example", "metric"),
    [
        (FLAG, {"y": 0}, "accuracy"),
        (FLAG, {"y": 0.5}, "auc"),
        (WORDS, None, "accuracy"),
        (WORDS, {"y": "a b"}, "map@2"),
        (WORDS, dict.fromkeys("abc", 0.3), "logloss"),
        (pd.get_dummies(WORDS, dtype=int), None, "logloss"),
        ({"p": FLAG, "q": classes(TABLE["noise"], [0, 1])}, None, "auc"),
        (SIGNAL, None, "rmse"),
        ((SIGNAL * 1000).round().astype(int), {"y": 0}, "rmse"),
    ],
)
def test_with_no_metric_the_usual_one_is_taken_and_said(targets, example, metric, tmp_path):
    (finding,) = (one for one in understood(tmp_path, files(TABLE, targets, example)).findings if one.topic == "metric")
    assert (finding.conclusion, finding.notable) == (metric, True)
    assert "usual" in finding.reason


@pytest.mark.parametrize(
    ("labels", "positive", "chosen"),
    [(["Yes", "no"], None, "Yes"), (["10", "9"], None, "10"), (["Absent", "Present"], "Absent", "Absent")],
)
def test_the_positive_class(labels, positive, chosen, tmp_path):
    task = understood(tmp_path, files(TABLE, classes(SIGNAL, labels)), metric="auc", positive=positive)
    assert conclusions(task, "positive class") == [f"{chosen!r} in 'y'"]
    assert (task.targets[0].truth == (classes(SIGNAL, labels) == chosen)[:300]).all()


@pytest.mark.parametrize(
    "change",
    [
        {"train.csv": lambda table: table.assign(leak=table["y"])},
        {"train.csv": lambda table: table.assign(leak=table["y"]), "test.csv": lambda table: table.assign(leak="")},
        {"test.csv": lambda table: table.assign(y="")},
        {"test.csv": lambda table: table.iloc[:, ::-1]},
        dict.fromkeys(["train.csv", "test.csv"], lambda table: table.assign(same=1, empty=np.nan, row=table["id"] + 7)),
    ],
    ids=["train only", "empty in test", "empty target", "column order", "constant, empty and row numbers"],
)
def test_what_is_no_feature_changes_nothing(change, tmp_path):
    clean = files(TABLE, FLAG)
    changed = clean | {name: apply(clean[name]) for name, apply in change.items()}
    assert understood(tmp_path / "changed", changed).data_hash == understood(tmp_path / "clean", clean).data_hash


def zipped(table, path):
    with zipfile.ZipFile(path.with_suffix(".csv.zip"), "w") as archive:
        archive.writestr(path.name, table.to_csv(index=False))


SAVINGS = {
    "parquet": lambda table, path: table.to_parquet(path.with_suffix(".parquet")),
    "tsv": lambda table, path: table.to_csv(path.with_suffix(".tsv"), sep="\t", index=False),
    "gzip": lambda table, path: path.with_suffix(".csv.gz").write_bytes(
        gzip.compress(table.to_csv(index=False).encode())
    ),
    "zip": zipped,
    "Excel": lambda table, path: table.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n"),
    "European": lambda table, path: table.to_csv(path, index=False, sep=";", decimal=","),
    "index": lambda table, path: table.to_csv(path),
    "title and blanks": lambda table, path: path.write_text(f"Export of May\n\n{table.to_csv(index=False)},,,\n\n"),
}


@pytest.mark.parametrize("save", SAVINGS.values(), ids=SAVINGS)
def test_however_it_was_saved_it_is_the_same_task(save, tmp_path):
    given = files(TABLE.assign(flag=TABLE["noise"] > 0, gaps=TABLE["size"].mask(TABLE["noise"] > 1)), SIGNAL.round(2))
    (tmp_path / "saved").mkdir()
    for name, table in given.items():
        save(table, tmp_path / "saved" / name)
    assert understand(tmp_path / "saved", None).data_hash == understood(tmp_path / "clean", given).data_hash


def test_train_and_test_may_spell_dates_and_accents_differently(tmp_path):
    days = pd.Timestamp(2021, 1, 1) + pd.to_timedelta(np.arange(450) % 40, "D")
    clean = files(TABLE.assign(day=days, colour=TABLE["colour"] + " caf\u00e9"), FLAG)
    test = clean["test.csv"]
    other = test.assign(day=test["day"].dt.strftime("%d.%m.%Y"), colour=TABLE["colour"] + "\u00a0cafe\u0301")
    changed = clean | {"test.csv": other, "train.csv": clean["train.csv"].iloc[:, ::-1]}
    assert understood(tmp_path / "changed", changed).data_hash == understood(tmp_path / "clean", clean).data_hash
    with pytest.raises(InputError, match="dates in train but numbers in test"):
        understood(tmp_path / "serial", clean | {"test.csv": test.assign(day=44200)})


def test_a_row_of_totals_is_refused(tmp_path):
    given = files(TABLE, SIGNAL)
    given["train.csv"] = pd.concat([given["train.csv"], given["train.csv"][["size", "noise", "y"]].sum().to_frame().T])
    with pytest.raises(InputError, match="totals"):
        understood(tmp_path, given)


def test_missing_and_infinite_targets_are_dropped_and_counted(tmp_path):
    task = understood(
        tmp_path, files(TABLE, SIGNAL.mask(SIGNAL.index < 3, [np.nan, np.inf, -np.inf] * 150), {"y": 0.5})
    )
    assert conclusions(task, "left out") == ["3 training rows"]
    assert task.targets[0].truth == pytest.approx(SIGNAL[3:300].to_numpy())


def test_numbered_columns_of_a_table_are_not_an_image(tmp_path):
    random = np.random.default_rng(0)
    wide = pd.DataFrame(random.normal(size=(450, 64)) * random.lognormal(0, 2, 64)).add_prefix("f")
    assert understood(tmp_path, files(pd.concat([TABLE["id"], wide], axis=1), FLAG)).kind == "tables"


@pytest.mark.parametrize(
    ("given", "hints", "words"),
    [
        (files(TABLE, {"p": FLAG, "q": FLAG}, {"answer": 0}), {}, "--target"),
        (files(TABLE, FLAG), {"target": ("why",)}, "no column named 'why'"),
        (files(TABLE, FLAG), {"metric": "Dice"}, "'Dice'"),
        (files(TABLE, FLAG), {"group": "who"}, "no such column"),
        (files(TABLE, FLAG), {"train": "other.csv"}, "no such file"),
        (files(TABLE, WORDS), {"metric": "auc"}, "two classes"),
        (files(TABLE, WORDS), {"metric": "f1"}, "f1-macro"),
        (files(TABLE, WORDS), {"metric": "rmse"}, "needs numbers"),
        (files(TABLE, WORDS), {"metric": "qwk"}, "their order"),
        (files(TABLE, SIGNAL), {"metric": "rmsle"}, "negative"),
        (files(TABLE, SIGNAL), {"metric": "accuracy"}, "no classes"),
        (files(TABLE, FLAG, {"EncodedPixels": "1 1"}), {}, "segmentation"),
        (files(TABLE.assign(id=TABLE["id"].astype(str) + ".jpg"), FLAG), {}, "name files"),
        (files(TABLE[["id"]], FLAG), {}, "no column that could be learned from"),
        (files(TABLE, FLAG) | {"paints.csv": pd.DataFrame({"colour": ["red"], "price": [3]})}, {}, "joined"),
        ({"main.csv": TABLE}, {}, "agents"),
    ],
)
def test_doubt_stops_and_says_what_to_set(given, hints, words, tmp_path):
    with pytest.raises(InputError, match=words):
        understood(tmp_path, given, **hints)
