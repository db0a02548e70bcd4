"""The command, on real runs."""

import base64
import io
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from kagglebot.report import sources
from tests import samples
from tests.report.histories import Page, invent
from tests.table_samples import LINEAR_RECIPE, classes, files, rows

TABLE, SIGNAL = rows()
WRONG = "Where is it wrong?"


@pytest.fixture
def trained(cli, workspace):
    def train(given, *options):
        samples.write(workspace / "given", given)
        (workspace / "one.toml").write_text(LINEAR_RECIPE.format(30))
        return cli("run", "./given", "--recipe", "one.toml", "--json", *options).json

    return train


@pytest.mark.parametrize(
    ("targets", "metric", "words"),
    [
        (classes(SIGNAL, ["no", "yes"]), "auc", "likeliest to be “yes”"),
        (classes(SIGNAL, [f"kind{one}" for one in range(30)]), "map@3", "Its first guess"),
        (classes(SIGNAL, [3, 4, 8]), "qwk", "It is wrong on"),
        (np.exp(SIGNAL), "rmsle", "The typical miss"),
        (pd.DataFrame({"easy": SIGNAL, "hard": SIGNAL + np.sin(TABLE["id"] ** 2)}), "mae", "hard scores worst"),
    ],
    ids=["two classes", "a ranking of many", "grades", "logs", "two targets"],
)
def test_every_form_of_table_without_repeating_the_metric(targets, metric, words, trained, cli, workspace):
    trained(files(TABLE, targets), "--metric", metric)
    (workspace / "given" / "solution.csv").write_bytes(b"\xff not to be read")
    report = cli("report", "./given", "--json").json
    assert report["notes"] == []
    assert words in report["answers"][WRONG]
    assert report["answers"]["Does test look like train?"].startswith("Yes")
    if metric != "map@3":
        assert report["answers"]["Which columns matter?"].split()[6] in ("size", "colour")


def test_a_shifted_column_and_a_telling_word_are_named(trained, cli):
    happy = TABLE["noise"] > 0
    words = [f"note {row} says that it was {'splendid' if one else 'so'} so" for row, one in enumerate(happy)]
    table = TABLE.assign(size=TABLE["size"] + 3 * (TABLE["id"] >= 300), noise=words)
    table["noise"] = table["noise"].str.pad(45, "right", ".")
    trained(files(table, happy.astype(int)))
    answers = cli("report", "./given", "--json").json["answers"]
    assert "leans most on the word “splendid”" in answers["Which columns matter?"]
    assert answers["Does test look like train?"].startswith("No: a model tells their rows apart by size")


def test_a_mislabelled_image_is_among_the_most_confidently_wrong(cli, workspace):
    images, labels = samples.digits(460)
    labels[planted := np.flatnonzero(labels == 1)[3]] = 0
    samples.write(workspace / "given", samples.tables(images, labels))
    (workspace / "one.toml").write_text('[[members]]\nmodel = "rf"\nfolds = 5\nparams = { trees = 30 }')
    run = cli("run", "./given", "--recipe", "one.toml", "--json").json
    report = cli("report", "./given", "--json").json
    count = run["validation_rows"]
    assert f"wrong on {round((1 - run['validation_score']) * count)} of {count} rows" in report["answers"][WRONG]
    shown = {one["alt"]: one["src"] for one in Page(report["file"]).all("img") if "image/png" in one["src"]}
    pixels = Image.open(io.BytesIO(base64.b64decode(shown[f"row {planted + 1}"].partition(",")[2])))
    assert np.array_equal(pixels, images[planted, 0])
    assert report["holds_data"]
    assert (workspace / "runs" / report["competition"] / ".gitignore").read_text() == "*\n"


def test_of_equally_good_files_the_second_pick_is_the_least_alike(trained, cli, workspace):
    trained(files(TABLE, SIGNAL + 3 * np.sin(TABLE["id"] ** 2)), "--metric", "rmse")
    for penalty in (31, 60):
        (workspace / "one.toml").write_text(LINEAR_RECIPE.format(penalty))
        assert cli("run", "./given", "--recipe", "one.toml", "--json").json["submitted"]
    with closing(sqlite3.connect(workspace / "submissions" / "ledger.db")) as database, database:
        database.execute("UPDATE runs SET validation_score = 2 + id * 1e-4")
    assert [pick["run_id"] for pick in cli("report", "./given", "--json").json["picks"]] == [1, 3]


def test_a_later_run_with_the_same_file_is_not_credited_with_the_first_ones_predictions(trained, cli, workspace):
    for _ in range(2):
        trained(files(TABLE, SIGNAL), "--metric", "rmse")
    with closing(sqlite3.connect(workspace / "submissions" / "ledger.db")) as database, database:
        database.execute("UPDATE runs SET validation_score = 2 - id * 0.1")
    text = Page(cli("report", "./given", "--json").json["file"]).text
    assert "These are run 1's answers" in text
    assert "Run 2 wrote the very same file as run 1" in text


def test_on_kaggle_then_with_nothing_but_the_kept_leaderboard(toy, cli, server, workspace, monkeypatch):
    monkeypatch.setattr(sources, "PATIENCE", 60)
    run = cli("run", "toy", "--recipe", "good.toml", "--json").json
    place = cli("report", "--json").json["answers"]["Where do I stand?"]
    assert f"places {run['rank']} of 5 teams" in place

    for folder in ("data", "runs"):
        shutil.rmtree(workspace / folder)
    server.calls.clear()
    server.faults["DownloadLeaderboard"].append("drop")
    report = cli("report", "toy", "--json").json
    assert report["answers"]["Where do I stand?"] == place
    assert [note.split(".")[0] for note in report["notes"]] == [
        "The data could not be read",
        "The leaderboard was not brought up to date",
    ]
    assert [name for name, _ in server.calls if name != "IntrospectToken"] == ["DownloadLeaderboard"]
    assert "linear" in report["answers"]["What is in the ensemble?"]


def test_a_rebuilt_ledger_and_a_kaggle_that_never_answers(toy, cli, server, workspace, monkeypatch):
    for recipe in ("weak.toml", "good.toml"):
        best = cli("run", "toy", "--recipe", recipe, "--json").json
    for folder in ("data", "runs", "submissions"):
        shutil.rmtree(workspace / folder)
    cli("sync", "toy")
    monkeypatch.setattr(sources, "PATIENCE", 0.1)
    server.faults["DownloadLeaderboard"].append("stall")
    report = cli("report", "toy", "--json").json
    assert "Kaggle was slow" in report["notes"][-1]
    assert report["picks"][0]["public_score"] == best["public_score"]
    assert f"places {best['rank']} of 5" in report["answers"]["Where do I stand?"]


def test_with_nothing_recorded_it_says_what_to_do(cli, server, workspace):
    ran = cli("report")
    assert (ran.status, server.calls, list(workspace.iterdir())) == (2, [], [])
    assert "kagglebot run digit-recognizer" in ran.err


def test_only_a_report_is_overwritten(cli, workspace):
    invent(workspace, "practice-digits", [0.9])
    (workspace / "mine.html").write_text("<p>My notes</p>")
    (workspace / "link.html").symlink_to(workspace / "submissions" / "ledger.db")
    for name in ("mine.html", "link.html", "submissions/ledger.db", "new.csv", "submissions"):
        assert cli("report", "-o", name).status == 2
    assert (workspace / "mine.html").read_text() == "<p>My notes</p>"
    for _ in range(2):
        assert cli("report", "--output", "new/page.html", "--json").json["practice"]
    assert "No score here is Kaggle's" in Page(workspace / "new" / "page.html").text
