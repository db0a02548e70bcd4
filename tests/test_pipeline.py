"""`kagglebot run`, from the files to the ledger."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests import samples
from tests.stand_in import RefusalError


def test_one_command_fetches_trains_submits_and_records(competition, quick_recipe, cli, workspace):
    result = cli("run", *quick_recipe, "--json").json

    (sent,) = competition.submissions
    assert result["submitted"]
    assert result["public_score"] == float(sent["publicScore"]) > 0.65
    assert [member["name"] for member in result["members"]] == ["mlp", "rf"]
    assert set(result["combiners"]) == {"single", "majority", "weighted", "blend", "stack"}
    (entry,) = cli("ledger", "--json").json
    assert entry["file"] == result["submission"]
    assert (entry["validation_score"], entry["public_score"]) == (result["validation_score"], result["public_score"])
    assert (entry["rank"], entry["teams"]) == (competition.rank(), 5)
    with closing(sqlite3.connect(workspace / "submissions" / "ledger.db")) as database:
        details = json.loads(database.execute("SELECT details FROM runs").fetchone()[0])
    assert details["members"][1]["params"] == {"trees": 8, "min_samples_split": 5, "bootstrap": False, "binarise": True}
    assert "torch" in details["versions"]
    for private in ("data", "runs", "submissions"):
        assert (workspace / private / "digit-recognizer" / ".gitignore").exists()


def test_the_same_run_reuses_its_jobs_and_spends_no_submission(competition, quick_recipe, cli):
    cli("run", *quick_recipe)
    again = cli("run", *quick_recipe, "--json").json
    assert all(job["reused"] for member in again["members"] for job in member["jobs"])
    assert not again["submitted"]
    assert "--again" in again["reason"]
    assert len(competition.submissions) == 1


def test_a_clearly_worse_run_is_kept_back(competition, quick_recipe, cli, workspace):
    (workspace / "weak.toml").write_text('[[members]]\nmodel = "mlp"\nparams = { epochs = 0.05, hidden = 2 }')
    cli("run", *quick_recipe)
    ran = cli("run", "--ensemble", "--recipe", "weak.toml")
    assert ran.status == 0
    assert "clearly worse" in ran.out
    assert len(competition.submissions) == 1
    assert cli(*ran.out.split("all the same: kagglebot ")[1].split()).status == 0
    assert cli("ledger", "--json").json[-1]["recipe"] == "weak"


def test_a_failed_upload_fails_the_run_but_keeps_its_file(competition, server, quick_recipe, cli):
    server.faults["PUT"].append(RefusalError(403, "Forbidden"))
    assert cli("run", *quick_recipe).status == 1
    (entry,) = cli("ledger", "--json").json
    assert entry["status"] == "failed"
    assert Path(entry["file"]).exists()
    assert cli("run", *quick_recipe, "--json").json["submitted"]


def test_no_submit_needs_no_network_once_fetched(competition, server, quick_recipe, cli):
    cli("fetch")
    server.calls.clear()
    assert not cli("run", *quick_recipe, "--no-submit", "--json").json["submitted"]
    assert not server.calls
    assert cli("ledger", "--json").json[0]["status"] == "not submitted"


@pytest.mark.parametrize(
    ("setting", "value", "status", "words"),
    [
        ("metric", "Dice", 2, "'Dice'"),
        ("disabled", True, 1, "disabled submissions"),
        ("rules_accepted", False, 1, "digit-recognizer/rules"),
        ("deadline", "2020-02-03T23:59:00Z", 1, "passed on 2020-02-03"),
    ],
)
def test_a_competition_we_cannot_enter_stops_before_training(
    setting, value, status, words, competition, cli, workspace
):
    setattr(competition, setting, value)
    if setting == "rules_accepted":  # or the download would find it out
        samples.write(workspace / "data" / "digit-recognizer", samples.tables(*samples.digits(460)))
    ran = cli("run", "--ensemble")
    assert ran.status == status
    assert words in ran.err
    assert not (workspace / "runs").exists()


def test_late_submissions_are_made_when_asked_for(toy, cli, configure):
    toy.deadline = "2020-02-03T23:59:00Z"
    configure(late=True)
    assert cli("run", "toy", "--recipe", "good.toml", "--json").json["submitted"]


def test_the_budget_ends_before_a_near_deadline(toy, cli):
    toy.deadline = f"{datetime.now(UTC) + timedelta(minutes=10):%Y-%m-%dT%H:%M:%SZ}"
    assert "The budget is cut to 4" in cli("run", "toy", "--recipe", "good.toml", "--budget", "2h").err


def test_classic_submits_the_majority_vote_of_its_three(cli, tmp_path, workspace):
    images, labels = samples.digits(160)
    folder = samples.write(tmp_path / "small", samples.tables(images[:, :, 2::3, 2::3], labels))
    result = cli("run", folder, "--ensemble", "--recipe", "classic", "--json").json

    assert result["combiner"] == "majority"
    chances = {}
    for path in workspace.glob("runs/*/*.npz"):
        with np.load(path) as job:
            chances.setdefault(json.loads(str(job["job"]))["model"], []).append(job["test"])
    assert set(chances) == {"rf", "mlp", "lenet5"}
    votes = np.stack([np.mean(folds, axis=0).argmax(axis=1) for folds in chances.values()])
    agreeing = (votes == pd.read_csv(result["submission"])["Label"].to_numpy()).sum(axis=0)
    has_majority = np.array([len(set(column)) < 3 for column in votes.T])
    assert (votes != votes[0]).any()
    assert (agreeing[has_majority] >= 2).all()


def test_a_local_folder_never_reaches_kaggle_and_its_solution_only_scores(folder, server, quick_recipe, cli):
    scored = cli("run", folder, *quick_recipe, "--json").json
    right = pd.read_csv(scored["submission"])["Label"] == pd.read_csv(folder / "solution.csv")["Label"]
    assert scored["public_score"] == pytest.approx(right.mean())
    (folder / "solution.csv").unlink()
    unscored = cli("run", folder, *quick_recipe, "--json").json
    assert (unscored["submitted"], unscored["public_score"]) == (False, None)
    assert Path(unscored["submission"]).read_bytes() == Path(scored["submission"]).read_bytes()
    assert not server.calls


def test_practice_needs_no_account_and_is_labelled(server, quick_recipe, cli):
    ran = cli("run", "practice-digits", *quick_recipe)
    assert ran.status == 0
    assert "majority vote" in ran.out
    assert "Practice score: 0.9" in ran.out
    assert "practice-digits (practice)" in cli("ledger").out
    assert "\x1b" not in ran.out + ran.err
    assert not server.calls


def test_colour_images_with_word_labels_and_ids(tmp_path, quick_recipe, cli):
    images, labels = samples.digits(460)
    tint = np.random.default_rng(0).uniform(0.3, 1, (len(images), 1, 1, 3))
    colour = (images[:, 0, 2:26, 4:24, None] * tint).astype(np.uint8)
    files = samples.tables(colour, np.array(["NA", "odd, so to say"])[labels % 2])
    ids = [f"{number:03}" for number in range(60)]
    files["test.csv"] = files["test.csv"].assign(ImageId=ids).iloc[::-1]
    for name in ("sample_submission.csv", "solution.csv"):
        files[name] = files[name].assign(ImageId=ids)
    ran = cli("run", samples.write(tmp_path / "colour", files), *quick_recipe, "--json")
    assert "24×20 colour" in ran.err
    assert ran.json["public_score"] > 0.75


def test_a_large_competition_is_read_once_until_a_file_changes(folder, quick_recipe, cli, workspace, monkeypatch):
    monkeypatch.setattr("kagglebot.venue._WORTH_REMEMBERING", 0)
    command = ("run", folder, *quick_recipe, "--no-submit", "--json")
    first = cli(*command).json
    with monkeypatch.context() as patch:
        patch.setattr("kagglebot.task.understand.understand", None)
        assert Path(cli(*command).json["submission"]).read_bytes() == Path(first["submission"]).read_bytes()
        assert cli("report", folder, "--json").json["notes"] == []
    (kept,) = workspace.glob("data/.decoded/*/task-*")
    kept.write_bytes(kept.read_bytes()[:5000])
    assert cli(*command).json["members"][0]["reused"]
    (folder / "train.csv").write_text("".join((folder / "train.csv").read_text().splitlines(True)[:-1]))
    assert "399 training" in cli(*command).err
    assert len(list(workspace.glob("data/.decoded/*/task-*"))) == 1
