"""No wasted submission and no lost record."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from kagglebot.submitting import submitter
from tests.stand_in import RefusalError


@pytest.fixture
def perfect(competition, folder):
    return folder / "solution.csv"


def statuses(cli):
    return [entry["status"] for entry in cli("ledger", "--json").json]


def test_the_score_and_rank_are_recorded(perfect, competition, server, cli):
    server.faults["GetSubmission"].extend([RefusalError(404, "NotFound"), "pending"])
    assert cli("submit", perfect, "-m", "mine").status == 0
    (entry,) = cli("ledger", "--json").json
    assert entry | {"status": "complete", "public_score": 1, "rank": 1, "teams": 5, "ref": 1001} == entry
    assert competition.submissions[0]["description"].startswith("mine [kb-")
    assert list(server.uploads.values()) == [perfect.read_bytes()]


def test_an_accepted_file_is_sent_again_only_when_asked(perfect, competition, cli, workspace):
    (workspace / "copy.csv").write_bytes(perfect.read_bytes())
    assert cli("submit", perfect, "--json").json["submitted"]
    assert not cli("submit", "copy.csv", "--json").json["submitted"]
    assert len(competition.submissions) == 1
    assert cli("submit", "copy.csv", "--again", "--json").json["submitted"]
    assert len(competition.submissions) == 2


def test_a_faulty_file_is_never_uploaded(perfect, server, cli, workspace):
    (workspace / "short.csv").write_text("ImageId,Label\n1,3\n")
    ran = cli("submit", "short.csv")
    assert ran.status == 2
    assert "has 1 rows, but the sample submission has 60" in ran.err
    assert not server.uploads


def test_a_failed_upload_is_a_failure_and_can_be_retried(perfect, competition, server, cli):
    server.faults["PUT"].append(RefusalError(403, "Forbidden"))
    ran = cli("submit", perfect)
    assert ran.status == 1
    assert "nothing was submitted" in ran.err
    assert not competition.submissions
    assert cli("submit", perfect).status == 0
    assert statuses(cli) == ["failed", "complete"]


def test_the_daily_limit_is_explained(perfect, competition, cli):
    competition.daily_limit = 1
    cli("submit", perfect)
    ran = cli("submit", perfect, "--again")
    assert ran.status == 1
    assert "daily Submission allowance (1)" in ran.err
    assert "daily Submission allowance" in cli("ledger", "--json").json[-1]["error"]


def test_a_scoring_error_is_recorded_with_kaggles_words(perfect, competition, cli):
    competition.answers.pop()
    ran = cli("submit", perfect)
    assert ran.status == 1
    assert "must have 59 rows" in ran.err
    assert statuses(cli) == ["error"]


@pytest.mark.parametrize("fault", ["lose reply", "then 502", "then html", "then stall"])
def test_a_lost_reply_costs_no_second_submission(fault, perfect, competition, server, cli, configure):
    configure(request_timeout=0.5, list_lag=20)
    competition.list_lag = 0.2
    server.faults["CreateSubmission"].append(fault)
    assert cli("submit", perfect, "--json").json["public_score"] == 1
    assert len(competition.submissions) == 1


@pytest.mark.parametrize("status", [429, 503])
def test_a_submission_that_was_turned_away_is_tried_again(status, perfect, competition, server, cli):
    server.faults["CreateSubmission"].append(RefusalError(status, "Not now"))
    assert cli("submit", perfect, "--json").json["public_score"] == 1
    assert len(competition.submissions) == 1


def test_a_server_error_is_not_retried_if_the_count_rose(perfect, competition, server, cli, configure, monkeypatch):
    configure(list_lag=600)
    monkeypatch.setattr(submitter, "SEARCH_SECONDS", 0)
    competition.list_lag = 1000
    server.faults["CreateSubmission"].append("then 500")
    assert "may have arrived" in cli("submit", perfect).err
    assert statuses(cli) == ["unconfirmed"]
    competition.submissions[0]["listedAt"] = 0
    assert not cli("submit", perfect, "--json").json["submitted"]
    assert statuses(cli) == ["complete"]
    assert len(competition.submissions) == 1


@pytest.mark.parametrize("fault", ["drop", RefusalError(504, "Gateway timeout")])
def test_a_submission_that_never_arrived_is_resent_once_the_list_has_had_time(
    fault, perfect, server, cli, workspace, configure, monkeypatch
):
    configure(list_lag=600)
    monkeypatch.setattr(submitter, "SEARCH_SECONDS", 0)
    server.faults["CreateSubmission"].append(fault)
    assert cli("submit", perfect).status == 1
    assert "not known yet whether it arrived" in cli("submit", perfect).err
    with closing(sqlite3.connect(workspace / "submissions" / "ledger.db")) as database, database:
        database.execute("UPDATE submissions SET time = '2020-01-01T00:00:00+00:00'")
    assert cli("submit", perfect).status == 0
    assert statuses(cli) == ["failed", "complete"]


def test_a_machine_with_no_ledger_waits_for_the_list_and_finds_the_file(
    perfect, competition, cli, workspace, configure
):
    configure(score_timeout=0, list_lag=20)
    competition.list_lag = 1
    cli("submit", perfect)
    shutil.rmtree(workspace / "submissions")
    assert not cli("submit", perfect, "--json").json["submitted"]
    assert len(competition.submissions) == 1


def test_a_slow_score_is_recorded_later(perfect, server, cli, configure):
    configure(score_timeout=0)
    server.faults["GetSubmission"].append("pending")
    assert cli("submit", perfect, "--json").json["status"] == "pending"
    assert cli("submit", perfect, "--json").json["public_score"] == 1
    assert statuses(cli) == ["complete"]


def test_commands_that_start_together_submit_once(perfect, competition, process):
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: process("submit", perfect, "--json").json, range(2)))
    assert sorted(result["submitted"] for result in results) == [False, True]
    assert len(competition.submissions) == 1
