"""Code competitions."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kagglebot.ensemble.combiners import COMBINERS
from kagglebot.ensemble.selection import combine
from kagglebot.notebooks import predicting
from kagglebot.task.findings import Hints
from kagglebot.task.understand import understand
from tests import image_samples, samples, stand_in, table_samples
from tests.ensemble.test_selection import evidence, members

RUN = ("run", "toy", "--recipe", "good.toml")


@pytest.fixture
def code(toy):
    """Its hidden test set is larger than the visible one, and has other ids."""
    table, signal = table_samples.rows(1200)
    table["y"] = table_samples.classes(signal, [0, 1, 2])
    hidden = table[800:].assign(id=lambda rows: rows["id"] + 5000)

    def archive(test):
        files = {
            "train.csv": table[:750],
            "test.csv": test.drop(columns="y"),
            "sample_submission.csv": test[["id"]].assign(y=0),
        }
        return stand_in.zipped({name: rows.to_csv(index=False) for name, rows in files.items()})

    toy.notebooks_only, toy.archive, toy.hidden_archive = True, archive(table[750:800]), archive(hidden)
    toy.answers = stand_in.rows_of(hidden[["id", "y"]].to_csv(index=False).encode())
    return toy


def test_run_submits_a_private_offline_notebook_once(code, server, pushed, cli, configure):
    server.faults["CreateCodeSubmission"].append("lose reply")
    result = cli(*RUN, "--json").json

    (version,), (sent,) = pushed(), code.submissions
    assert (version.request["isPrivate"], bool(version.request.get("enableInternet"))) == (True, False)
    assert version.files["submission.csv"] == Path(result["submission"]).read_bytes()
    assert len(pd.read_csv(io.StringIO(sent["content"]))) == 400
    assert result["public_score"] == float(sent["publicScore"]) > 0.6
    assert cli("ledger", "toy", "--json").json[0]["public_score"] == result["public_score"]
    Path("submissions/ledger.db").unlink()
    assert "same file was accepted" in cli(*RUN, "--json").json["reason"]
    assert not cli("submit", result["notebook"], "-c", "toy", "--json").json["submitted"]
    configure(notebook_hours=8)  # which changes the script, as an upgrade does
    assert "validates exactly as" in cli(*RUN, "--json").json["reason"]
    assert (len(pushed()), len(code.submissions)) == (1, 1)


def test_a_notebook_that_would_train_on_other_rows_is_not_submitted(code, cli, workspace):
    cli("fetch", "toy")
    train = workspace / "data" / "toy" / "train.csv"
    train.write_text("".join(train.read_text().splitlines(True)[:-1]))
    ran = cli(*RUN)
    assert (ran.status, "rows differ" in ran.err, code.submissions) == (1, True, [])


def test_the_score_covers_only_members_that_ran_there(code, own_recipe, pushed, cli):
    result = cli("run", "toy", *own_recipe, "--combine", "majority", "--json").json

    assert [one["name"] for one in result["members"]] == ["linear", "Mine"]
    assert "No module named yaml" in result["left_out"]["Needy"]
    (sent,) = code.submissions
    assert (sent["status"], len(pushed())) == ("COMPLETE", 2)
    assert f"validation {result['validation_score']:.6g}" in sent["description"]
    assert [one["status"] for one in cli("ledger", "toy", "--json").json] == ["not submitted", "complete"]


def test_with_no_quota_nothing_is_pushed_until_there_is_some(code, pushed, cli):
    code.daily_limit = 0
    assert cli(*RUN, "--json").json["status"] == "waiting"
    assert not pushed()
    code.daily_limit = 5
    assert cli("run", "toy", "--recipe", "weak.toml", "--json").json["sent"].endswith(".py")
    assert "kagglebot good" in code.submissions[0]["description"]


def test_an_ensemble_that_would_not_fit_is_refused_before_any_push(code, pushed, cli, configure):
    configure(notebook_hours=1e-6)
    ran = cli(*RUN)
    assert (ran.status, pushed(), code.submissions) == (1, [], [])
    assert "none was pushed" in ran.err


def test_a_csv_is_refused_and_so_are_pretrained_members(code, cli, workspace):
    code.daily_limit = 0
    (workspace / "two.toml").write_text('[[members]]\nmodel = "sentences"\n[[members]]\nmodel = "linear"')
    result = cli("run", "toy", "--recipe", "two.toml", "--json").json
    assert "no internet" in result["left_out"]["sentences"]
    ran = cli("submit", result["submission"], "-c", "toy")
    assert ran.status == 2
    assert "only from notebooks" in ran.err


@pytest.mark.parametrize("name", COMBINERS)
def test_fixed_weights_and_thresholds_survive_the_journey(name):
    stack, truth = members([1, 2, 1.5], rows=300, classes=2)
    (decider,) = combine([evidence(stack, truth, "f1")], name).deciders
    arrived = predicting._decider(json.loads(json.dumps(predicting.describe(decider))), decider.target)
    assert (arrived.answers(stack) == decider.answers(stack)).all()


def test_a_rerun_predicts_the_test_rows_that_it_finds_even_beside_an_old_sample(tmp_path):
    table, signal = table_samples.rows(400)
    rows = table_samples.files(table, signal)
    pixels, photos = samples.tables(*samples.digits(160)), image_samples.by_id()
    for number, files in enumerate((rows, pixels, photos)):
        ids = files["sample_submission.csv"].iloc[:, 0].astype(str)
        old = (
            files["sample_submission.csv"][:3]
            if files is pixels
            else files["sample_submission.csv"][:3].assign(id=[9991, 9992, 9993])
        )
        folder = image_samples.write(tmp_path / str(number), files | {"sample_submission.csv": old})
        assert sorted(understand(folder, None, Hints(any_test_rows=True)).sample.ids) == sorted(np.array(ids))


def test_a_waiting_script_that_kaggle_refuses_gives_way_to_this_runs(code, server, cli):
    code.daily_limit = 0
    cli(*RUN)
    code.daily_limit = 5
    server.faults["SaveKernel"].append({"error": "Maximum weekly GPU quota of 30.00 hours reached."})
    ran = cli("run", "toy", "--recipe", "weak.toml", "--json")
    assert "A waiting notebook was given up" in ran.err
    assert ran.json["sent"] == ran.json["notebook"]
