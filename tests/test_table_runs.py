"""`kagglebot run` and `inspect` on tables, from the files to a graded submission."""

import numpy as np
import pandas as pd
import pytest

from kagglebot.training.search import Search
from tests import samples, stand_in, table_samples
from tests.table_samples import classes, files, rows

TABLE, SIGNAL = rows()
FLAG = classes(SIGNAL, [0, 1])
WORDS = classes(SIGNAL, ["Ghost", "Ghoul", "Goblin"])
AMOUNT = np.exp(SIGNAL + 5).round().astype(int)


@pytest.fixture
def run(cli, tmp_path, workspace):
    """The result, and the submission as text."""
    (workspace / "quick.toml").write_text(table_samples.QUICK_RECIPE)

    def go(given, metric):
        folder = samples.write(tmp_path / "data", given)
        result = cli("run", folder, "--recipe", "quick.toml", "--metric", metric, "--budget", "20s", "--json").json
        assert not result["left_out"]
        return result, pd.read_csv(result["submission"], dtype=str, keep_default_na=False)

    return go


@pytest.mark.parametrize(
    "labels", [["False", "True"], ["NA", "None", "null"], ["01", "1", "001"], ["3", "5", "10"], ["a, b", '"c"', "猫"]]
)
def test_labels_come_back_as_train_spells_them(labels, run):
    truth = classes(SIGNAL, labels)
    result, submission = run(files(TABLE, truth), "accuracy")
    assert result["public_score"] == np.mean(submission["y"].to_numpy() == truth[300:].to_numpy()) > 0.85


@pytest.mark.parametrize(("metric", "example", "distinct"), [("auc", 0, range(20, 151)), ("f1", 0.5, [2])])
def test_the_metric_and_not_the_sample_decides_between_label_and_probability(metric, example, distinct, run):
    result, submission = run(files(TABLE, FLAG, {"y": example}), metric)
    assert submission["y"].nunique() in distinct
    assert result["public_score"] > 0.9


@pytest.mark.parametrize("prefix", ["", "y_"])
def test_a_column_for_each_class_in_the_samples_order(prefix, run):
    columns = [prefix + name for name in ("Goblin", "Unseen", "Ghost", "Ghoul")]
    result, submission = run(files(TABLE, WORDS, dict.fromkeys(columns, 0.25)), "logloss")
    assert (
        np.mean(submission[columns].astype(float).idxmax(axis=1).to_numpy() == (prefix + WORDS[300:]).to_numpy()) > 0.85
    )
    assert result["public_score"] < 0.4


def test_one_hot_columns_are_one_target(run):
    result, submission = run(files(TABLE, pd.get_dummies(WORDS, dtype=int)), "logloss")
    assert submission.iloc[:, 1:].astype(float).sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-4)
    assert result["public_score"] < 0.4


def test_the_top_labels_in_a_cell(run):
    result, submission = run(files(TABLE, WORDS, {"y": "Ghost Ghoul"}), "MAP@{K}")
    assert {len(set(cell.split())) for cell in submission["y"]} == {2}
    assert (result["metric"], result["public_score"] > 0.9) == ("map@2", True)


@pytest.mark.parametrize(
    ("targets", "metric", "low", "high"),
    [
        (AMOUNT, "rmsle", 0, 0.1),
        (AMOUNT, "smape", 0, 10),
        (AMOUNT, "mape", 0, 0.1),
        (SIGNAL, "r2", 0.95, 1),
        (classes(SIGNAL, [3, 4, 5, 6, 7]), "qwk", 0.9, 1),
        (WORDS, "f1-macro", 0.85, 1),
        ({"p": SIGNAL, "q": -TABLE["noise"]}, "mae", 0, 0.1),
        ({"p": FLAG, "q": classes(TABLE["noise"], [0, 1])}, "auc", 0.95, 1),
        ({"p": WORDS, "q": classes(TABLE["noise"], ["no", "yes"])}, "accuracy", 0.85, 1),
    ],
)
def test_numbers_grades_and_several_targets(targets, metric, low, high, run):
    result, _ = run(files(TABLE, targets), metric)
    assert low <= result["public_score"] <= high
    assert low <= result["validation_score"] <= high


def test_classes_of_one_or_two_rows(run):
    truth = WORDS.mask(WORDS.index < 3, ["once", "twice", "twice"] * 150)
    assert run(files(TABLE, truth), "accuracy")[0]["public_score"] > 0.85


@pytest.mark.parametrize(("count", "each"), [(12, 3), (200, 6)], ids=["all smaller than the folds", "hundreds"])
def test_many_small_classes(count, each, run, workspace):
    (workspace / "quick.toml").write_text('members = [{ model = "linear", params = { penalty = 0.1, steps = 30 } }]')
    truth = pd.Series(np.arange(count * each) % count)
    table = (
        pd.DataFrame(np.random.default_rng(0).normal(size=(count, 12))[truth]).add_prefix("x").reset_index(names="id")
    )
    assert run(files(table, truth), "accuracy")[0]["public_score"] > 0.9


def test_a_one_percent_positive_class(run):
    table, signal = rows(3000)
    assert run(files(table, (signal > signal.quantile(0.99)).astype(int)), "f1")[0]["public_score"] > 0.6


@pytest.mark.parametrize("first_id", ["007", "9223372036854775301"])
def test_awkward_ids_names_orders_and_categories(first_id, run):
    table = TABLE.assign(id=[f"{int(first_id) + row:03}" for row in range(450)])
    table.loc[[300, 301], "colour"] = "only in test"
    given = files(table.rename(columns={"size": 'a[0]{"x": 1}, b', "colour": "цвет 色"}), FLAG)
    given["test.csv"] = given["test.csv"].sort_values("цвет 色").iloc[:, ::-1]
    given["sample_submission.csv"] = given["sample_submission.csv"][::-1]
    _, submission = run(given, "accuracy")
    assert submission["id"].tolist() == table["id"][:299:-1].tolist()
    assert np.mean(submission["y"].astype(int).to_numpy() == FLAG[:299:-1].to_numpy()) > 0.9


def test_with_shuffled_labels_the_score_stays_at_chance(run):
    table, signal = rows(1500)
    table["code"] = np.random.default_rng(1).integers(300, size=1500).astype(str) + "x"
    shuffled = classes(signal, [0, 1]).sample(frac=1, random_state=0, ignore_index=True)
    assert run(files(table, shuffled), "auc")[0]["validation_score"] < 0.55


def test_by_time_only_predicted_rows_are_scored_and_the_trend_goes_on(run):
    day = np.arange(450) // 3
    result, _ = run(files(TABLE.assign(day=day), SIGNAL + day / 20, held=day >= 130), "rmse")
    assert result["validation_rows"] == 180
    assert result["public_score"] < 0.3


def test_text_gets_its_model_unasked(cli, tmp_path):
    notes = [f"note {row}: the film was\n{['dull', 'superb'][flag]}, I thought" for row, flag in enumerate(FLAG)]
    result = cli("run", samples.write(tmp_path / "text", files(TABLE[["id"]].assign(note=notes), FLAG)), "--json").json
    assert (result["recipe"], result["public_score"]) == ("tfidf", 1)


def test_a_table_on_kaggle_with_no_configuration(server, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("KAGGLE_API_TOKEN", stand_in.TOKEN)
    table, signal = rows(150)
    folder = samples.write(tmp_path / "ship", files(table, classes(signal, [0, 1])))
    server.competitions["ship"] = stand_in.Competition.from_folder(folder, folder / "solution.csv")
    result = cli("run", "ship", "--ensemble", "--budget", "15s", "--json").json
    assert (result["recipe"], result["submitted"]) == ("tables", True)
    assert result["public_score"] > 0.85
    assert not [reason for reason in result["left_out"].values() if "failed" in reason]


def test_inspect_gives_reasons_and_settings_override_it(cli, tmp_path, workspace):
    given = files(TABLE, {"p": FLAG, "q": classes(SIGNAL, ["no", "yes"])}, {"answer": 0.5})
    given |= {"learn.csv": given.pop("train.csv"), "paints.csv": pd.DataFrame({"colour": ["red"], "price": [3]})}
    folder = samples.write(tmp_path / "data", given)
    assert cli("inspect", folder).status == 2
    (workspace / "kagglebot.toml").write_text('train = "learn.csv"\ntarget = "p"\nmetric = "logloss"')
    assert cli("inspect", folder, "--json").json["metric"] == "logloss"
    shown = cli("inspect", folder, "--target", "q", "--metric", "auc").out
    assert "'yes' in 'q'" in shown
    assert "why: test has no values for them" in shown


def test_one_competitions_settings_are_not_put_on_another(cli, tmp_path, workspace):
    (workspace / "kagglebot.toml").write_text('competition = "titanic"\ntarget = "Survived"\nmetric = "auc"')
    assert cli("inspect", samples.write(tmp_path / "data", files(TABLE, WORDS)), "--json").json["metric"] == "accuracy"


@pytest.mark.parametrize(("model", "words"), [("convnet", "does not take tables"), ("tfidf", "no column holds text")])
def test_a_model_that_does_not_suit_is_bad_usage(model, words, cli, tmp_path):
    ran = cli("run", samples.write(tmp_path / "data", files(TABLE, WORDS)), "--model", model)
    assert ran.status == 2
    assert words in ran.err


def test_a_growing_recipe_builds_on_its_last_run(cli, tmp_path, workspace, monkeypatch):
    monkeypatch.setattr(
        Search, "_affordable", lambda search, members: members * (len(search.trainer.pool.found) < most)
    )
    (workspace / "growing.toml").write_text("grow = true\n" + table_samples.QUICK_RECIPE)
    command = ["run", samples.write(tmp_path / "data", files(TABLE, SIGNAL)), "--recipe", "growing.toml"]
    most = 2
    assert "Members from the search: 2. Their gain is judged on 150 audit rows" in cli(*command).out
    most = 4
    result = cli(*command, "--json").json
    assert [(one["searched"], one["reused"]) for one in result["members"]] == [
        *[(False, True)] * 2,
        *[(True, True)] * 2,
        *[(True, False)] * 2,
    ]
    assert result["validation_score"] == pytest.approx(result["public_score"], abs=0.05)
