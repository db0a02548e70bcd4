"""import, export and compare."""

import shutil

import numpy as np
import pandas as pd
import pytest

from tests import samples
from tests.table_samples import LINEAR_RECIPE, classes, files, rows

TABLE, SIGNAL = rows()


@pytest.fixture
def start(cli, workspace):
    def go(targets, metric, example=None):
        samples.write(workspace / "data", files(TABLE, targets, example))
        (workspace / "kagglebot.toml").write_text(f"competition = './data'\nmetric = '{metric}'")
        (workspace / "one.toml").write_text(LINEAR_RECIPE.format(30))
        (workspace / "theirs").mkdir()
        return cli("run", "--recipe", "one.toml", "--json").json

    return go


@pytest.mark.parametrize("form", ["npy", "csv"])
@pytest.mark.parametrize(
    ("targets", "metric"),
    [
        (classes(SIGNAL, ["no", "yes"]).mask(TABLE["id"] == 5), "auc"),
        (classes(SIGNAL, "cab"), "accuracy"),
        (np.exp(SIGNAL), "rmsle"),
        (classes(SIGNAL, [3, 4, 8]), "qwk"),
        (pd.DataFrame({"b": SIGNAL, "a": -SIGNAL}), "rmse"),
    ],
    ids=["two classes and a gap", "three classes", "logs", "grades", "two targets"],
)
def test_what_is_exported_imports_as_it_was(targets, metric, form, start, cli, workspace):
    (ours,) = start(targets, metric)["members"]
    assert cli("export", "--format", form, "--json").json["files"] == [
        f"{one}.{form}" for one in ("folds", "linear_oof", "linear_test")
    ]
    (imported,) = cli("import", "export", "--json").json
    assert imported["validation_score"] == pytest.approx(ours["validation_score"], rel=1e-4)
    assert (workspace / "export" / ".gitignore").exists()
    assert cli("export").status == 2


def test_a_good_import_takes_the_weight_whatever_its_order_and_outlives_the_store(start, cli, workspace):
    truth = classes(SIGNAL, "cab")
    before = start(truth, "accuracy")
    chances = pd.get_dummies(truth)[["c", "a", "b"]] * 0.7 + 0.1
    for kind, part in (("oof", slice(300)), ("test", slice(300, None))):
        chances.assign(id=TABLE["id"] * 1.0, note="mine")[part][::-1].to_csv(f"theirs/ace_{kind}.csv", index=False)
    cli("import", "theirs")
    shutil.rmtree(workspace / "theirs")
    result = cli("run", "--recipe", "one.toml", "--json").json
    assert [(one["name"], one["model"]) for one in result["members"]] == [("linear", "linear"), ("ace", "imported")]
    assert result["public_score"] == 1 > before["public_score"]

    comparison = cli("compare", "linear", "ace", "--json").json
    assert (comparison["better"], [line["rows"] for line in comparison["folds"]]) == ("ace", [60] * 5)
    assert comparison["overall"]["difference"] == pytest.approx(1 - before["members"][0]["validation_score"])
    assert cli("compare", "2", before["submission"], "--json").json["better"] == "2"

    train = workspace / "data" / "train.csv"
    train.write_text("".join(train.read_text().splitlines(keepends=True)[:-1]))
    assert "import it again" in cli("run", "--recipe", "one.toml", "--json").json["left_out"]["ace"]


@pytest.mark.parametrize(
    ("oof", "test", "words"),
    [
        (np.full(299, 0.5), np.full(150, 0.5), "bad_oof.npy has 299 rows, but the train file has 300"),
        (np.full(300, 0.5), np.full((150, 3), 0.3), "bad_test.npy has 3 columns"),
        (np.full(300, 2.5), np.full(150, 0.5), "bad_oof.npy should hold probabilities"),
        (np.full(300, 0.5), np.full(150, np.nan), "bad_test.npy has empty"),
        (np.full((300, 2, 2), 0.5), np.full(150, 0.5), "bad_oof.npy is not a whole array"),
        (np.array([{}] * 300), np.full(150, 0.5), "bad_oof.npy is not a whole array"),
        (classes(SIGNAL, [0, 1])[:300].to_numpy(), np.full(150, 0.5), "the very answers"),
        (np.full(300, 0.5), None, "no bad_test file"),
    ],
)
def test_a_faulty_pair_is_refused_by_name_and_nothing_is_taken(oof, test, words, start, cli, workspace):
    start(classes(SIGNAL, [0, 1]), "auc")
    for name, array in {
        "a_oof": np.full(300, 0.5),
        "a_test": np.full(150, 0.5),
        "bad_oof": oof,
        "bad_test": test,
    }.items():
        if array is not None:
            np.save(f"theirs/{name}.npy", array)
    ran = cli("import", "theirs")
    assert (ran.status, words in ran.err) == (2, True), ran.err
    assert not list(workspace.glob("runs/*/imported"))


def test_a_member_is_compared_with_its_earlier_self(start, cli, workspace):
    start(SIGNAL, "rmse")
    (workspace / "one.toml").write_text(LINEAR_RECIPE.format(0.01))
    cli("run", "--recipe", "one.toml")
    comparison = cli("compare", "linear~1", "linear", "--json").json
    assert (comparison["better"], comparison["overall"]["difference"] < 0) == ("linear", True)
    assert "no more than twice the noise" in cli("compare", "linear", "linear").out
    assert "The members are linear" in cli("compare", "linear", "forest").err


def test_unnamed_classes_are_in_sorted_order_whatever_the_samples(start, cli):
    truth = classes(SIGNAL, ["low", "medium", "high"])
    start(truth, "logloss", {"low": 0.3, "medium": 0.3, "high": 0.4})
    chances = pd.get_dummies(truth.astype(str)).to_numpy() * 0.7 + 0.1
    for kind, part in (("oof", chances[:300]), ("test", chances[300:])):
        np.save(f"theirs/ace_{kind}.npy", part)
    assert cli("import", "theirs", "--json").json[0]["validation_score"] == pytest.approx(-np.log(0.8), abs=1e-4)


def test_predictions_that_saw_the_future_are_refused(cli, workspace):
    samples.write(workspace / "data", files(TABLE.assign(day=TABLE["id"] / 5), SIGNAL))
    samples.write(workspace / "theirs", {"a_oof.csv": TABLE[["size"]][:300], "a_test.csv": TABLE[["size"]][300:]})
    assert "saw the future" in cli("import", "theirs", "-c", "./data").err


def test_exported_headers_are_no_formulas_and_import_again(cli, workspace):
    table = TABLE.rename(columns={"id": "@id"}).assign(**{"@id": -1 - TABLE["id"]})
    samples.write(workspace / "data", files(table, classes(SIGNAL, ["=1+1", "-1", "+A1"])))
    (workspace / "one.toml").write_text(LINEAR_RECIPE.format(30))
    (ours,) = cli("run", "./data", "--recipe", "one.toml", "--json").json["members"]
    cli("export", "./data", "--format", "csv")
    exported = pd.read_csv(path := workspace / "export" / "linear_oof.csv", dtype=str)
    assert (list(exported.columns), exported.iloc[0, 0]) == (["'@id", "'+A1", "-1", "'=1+1"], "-1")
    exported.iloc[::-1, ::-1].to_csv(path, index=False)
    (imported,) = cli("import", "export", "-c", "./data", "--json").json
    assert imported["validation_score"] == pytest.approx(ours["validation_score"])


def test_an_imported_name_is_no_markup_in_a_tables_header(start, cli, workspace):
    start(SIGNAL, "rmse")
    cli("export")
    for kind in ("oof", "test"):
        (workspace / "export" / f"linear_{kind}.npy").rename(workspace / "theirs" / f"[red]:smile:_{kind}.npy")
    assert "[red]:smile:" in cli("import", "theirs").out
    assert "[red]:smile:" in cli("compare", "linear", "[red]:smile:").out
