"""Which file a run sends: quota, waiting files and --if-better."""

import shutil
from pathlib import Path

import pytest

from tests.stand_in import RefusalError
from tests.table_samples import LINEAR_RECIPE


@pytest.fixture
def run(toy, cli):
    return lambda recipe, *options: cli("run", "toy", "--recipe", f"{recipe}.toml", "--json", *options).json


def statuses(cli):
    return [entry["status"] for entry in cli("ledger", "toy", "--json").json]


def test_with_no_quota_the_best_file_waits_and_the_next_run_sends_it(toy, run, cli, server):
    toy.daily_limit = 1
    toy.accept(1, b"id,y\n" + b"".join(b"%d,0\n" % row for row in range(600, 900)), author="teammate")
    good, weak = run("good"), run("weak")
    assert (good["submitted"], good["status"], weak["status"]) == (False, "waiting", "not submitted")
    assert "no submissions left" in good["reason"]
    assert not server.uploads
    content = Path(good["submission"]).read_text()
    Path(good["submission"]).unlink()  # as on a fresh machine, which has only the cache

    toy.next_day()
    later = run("weak")
    assert (later["submitted"], later["sent"]) == (True, good["submission"])
    assert [one["content"] for one in toy.submissions[1:]] == [content]
    assert sorted(statuses(cli)) == ["complete", "complete", "not submitted", "not submitted"]
    assert not run("weak")["submitted"]


def test_a_file_that_was_not_to_be_submitted_never_waits(toy, run):
    run("good", "--no-submit")
    weak = run("weak")
    assert weak["sent"] == weak["submission"]


def test_the_reserve_is_left_for_the_human(toy, run, cli, configure):
    configure(reserve=4)
    assert run("weak")["submitted"]
    held = run("good")
    assert (held["submitted"], "reserve" in held["reason"]) == (False, True)
    assert cli("submit", held["submission"], "-c", "toy", "--json").json["submitted"]
    toy.next_day()
    assert not run("good")["submitted"]
    assert len(toy.submissions) == 2


def test_quota_that_goes_at_the_last_moment_is_no_failure(toy, run, server):
    server.faults["CreateSubmission"].append(RefusalError(400, "Your team has used its daily Submission allowance"))
    assert run("good")["status"] == "waiting"
    assert run("weak")["sent"] != run("weak")["submission"]


def test_if_better_sends_the_first_file_and_then_only_a_clear_gain(toy, run, workspace):
    assert run("weak", "--if-better")["submitted"]
    toy.submissions[0]["publicScore"] = "1.0"  # which must have no say
    assert run("good", "--if-better")["submitted"]
    shutil.rmtree(workspace / "runs")
    held = run("middling", "--if-better")
    assert not held["submitted"]
    assert "not validate clearly better" in held["reason"]
    assert len(toy.submissions) == 2


@pytest.mark.parametrize("lost", ["submissions/toy", "submissions/ledger.db", "submissions"])
def test_if_better_holds_when_the_predictions_or_the_ledger_are_lost(lost, toy, run, workspace):
    assert run("good", "--if-better")["submitted"]
    (shutil.rmtree if (workspace / lost).is_dir() else Path.unlink)(workspace / lost)
    assert "not validate clearly better" in run("middling", "--if-better")["reason"]


def test_a_clear_gain_is_sent_though_the_predictions_are_lost(run, workspace):
    run("weak", "--if-better")
    shutil.rmtree(workspace / "submissions")
    assert run("good", "--if-better")["submitted"]


def test_an_entry_on_other_data_is_no_yardstick(run, workspace):
    run("good", "--if-better")
    train = workspace / "data" / "toy" / "train.csv"
    train.write_text("".join(train.read_text().splitlines(keepends=True)[:-5]))
    assert run("weak", "--if-better")["submitted"]


def test_only_the_predictions_of_sent_and_recent_files_are_kept(run, workspace, monkeypatch):
    monkeypatch.setattr("kagglebot.submitting.kept._RECENT_RUNS", 1)
    run("good")
    (sent,) = (workspace / "submissions" / "toy" / "kept").glob("kb-*")
    for penalty in (30, 300, 3000):
        (workspace / "other.toml").write_text(LINEAR_RECIPE.format(penalty))
        run("other", "--no-submit")
    assert sent.exists()
    assert len(list(sent.parent.glob("kb-*"))) == 2


def test_a_run_with_another_metric_leaves_a_file_waiting(toy, run, cli):
    toy.daily_limit = 0
    run("good")
    run("weak", "--metric", "f1-macro")
    assert statuses(cli) == ["waiting", "waiting"]
