"""No wasted submission and no lost record."""

import sqlite3
from contextlib import closing

import pytest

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
    server.faults["PUT"].append(RefusalError(503, "Unavailable"))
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


def test_a_lost_reply_costs_no_second_submission(perfect, competition, server, cli):
    server.faults["CreateSubmission"].append("lose reply")
    assert cli("submit", perfect, "--json").json["public_score"] == 1
    assert len(competition.submissions) == 1


def test_a_submission_in_doubt_is_settled_by_the_next_command(perfect, competition, server, cli, workspace):
    (workspace / "kagglebot.toml").write_text("score_timeout = 0")
    server.faults["CreateSubmission"].append("lose reply")
    server.faults["ListSubmissions"].append(RefusalError(503, "Unavailable"))
    assert cli("submit", perfect).status == 1
    assert statuses(cli) == ["unconfirmed"]
    assert not cli("submit", perfect, "--json").json["submitted"]
    assert statuses(cli) == ["complete"]
    assert len(competition.submissions) == 1


def test_a_submission_that_never_arrived_is_resent_once_the_list_has_had_time(perfect, server, cli, workspace):
    (workspace / "kagglebot.toml").write_text("score_timeout = 0")
    server.faults["CreateSubmission"].append(RefusalError(502, "Bad gateway"))
    assert cli("submit", perfect).status == 1
    assert "not known yet whether it arrived" in cli("submit", perfect).err
    with closing(sqlite3.connect(workspace / "submissions" / "ledger.db")) as database, database:
        database.execute("UPDATE submissions SET time = '2020-01-01T00:00:00+00:00'")
    assert cli("submit", perfect).status == 0
    assert statuses(cli) == ["failed", "complete"]


def test_a_slow_score_is_recorded_later(perfect, server, cli, workspace):
    (workspace / "kagglebot.toml").write_text("score_timeout = 0")
    server.faults["GetSubmission"].append("pending")
    assert cli("submit", perfect, "--json").json["status"] == "pending"
    assert cli("submit", perfect, "--json").json["public_score"] == 1
    assert statuses(cli) == ["complete"]
