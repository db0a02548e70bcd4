"""The real client, against the stand-in."""

import base64
import json
import os

import pytest

from kagglebot.hosts.kaggle_client import TRIES
from tests.stand_in import KEY, REFRESH_TOKEN, TOKEN, USERNAME, RefusalError, zipped

BASIC = base64.b64encode(f"{USERNAME}:{KEY}".encode()).decode()
LOGINS = {
    "token": ({"KAGGLE_API_TOKEN": TOKEN}, {}),
    "token file": ({}, {"access_token": TOKEN + "\n"}),
    "key": ({"KAGGLE_USERNAME": USERNAME, "KAGGLE_KEY": KEY}, {}),
    "key file": ({}, {"kaggle.json": json.dumps({"username": USERNAME, "key": KEY})}),
    "key file, and unset CI secrets": (
        {"KAGGLE_API_TOKEN": "", "KAGGLE_USERNAME": "", "KAGGLE_KEY": ""},
        {"kaggle.json": json.dumps({"username": USERNAME, "key": KEY})},
    ),
    "oauth": ({}, {"credentials.json": json.dumps({"refresh_token": REFRESH_TOKEN, "username": USERNAME})}),
}


@pytest.mark.parametrize("login", LOGINS)
def test_every_login_works_and_stays_secret(login, competition, folder, process, tmp_path, workspace, monkeypatch):
    monkeypatch.delenv("KAGGLE_API_TOKEN")
    variables, files = LOGINS[login]
    (tmp_path / "home" / ".kaggle").mkdir()
    for name, text in files.items():
        (tmp_path / "home" / ".kaggle" / name).write_text(text)

    ran = process("submit", folder / "solution.csv", "--json", VERBOSE="1", VERBOSE_OUTPUT="true", **variables)

    assert ran.json["public_score"] == 1
    written = b"".join(path.read_bytes() for path in workspace.rglob("*") if path.is_file())
    for secret in (TOKEN, KEY, BASIC, REFRESH_TOKEN):
        assert secret not in ran.out + ran.err
        assert secret.encode() not in written


@pytest.mark.parametrize("variables", [{}, {"KAGGLE_USERNAME": "", "KAGGLE_KEY": ""}])
def test_no_credentials_get_a_short_message(variables, process, workspace, server):
    ran = process("fetch", **variables)
    assert (ran.status, ran.out) == (1, "")
    assert "KAGGLE_API_TOKEN" in ran.err
    assert "kagglebot run practice-digits" in ran.err
    assert len(ran.err.splitlines()) <= 5
    assert not server.calls
    assert not list(workspace.iterdir())


def test_a_wrong_key_says_how_to_make_a_new_one(competition, process):
    ran = process("fetch", KAGGLE_API_TOKEN="", KAGGLE_USERNAME=USERNAME, KAGGLE_KEY="wrong")
    assert ran.status == 1
    assert "401" in ran.err
    assert "kaggle.com/settings/api" in ran.err


def test_a_secret_that_kaggle_echoes_is_hidden(competition, server, cli):
    server.faults["GetCompetition"].append(RefusalError(400, f"Bad token {TOKEN}"))
    assert "Bad token [hidden]" in cli("fetch").err


def test_a_stall_while_the_client_is_imported_times_out(competition, server, process, configure):
    configure(request_timeout=0.2)
    server.faults["IntrospectToken"].extend(["stall"] * 20)
    ran = process("fetch")
    assert ran.status == 1
    assert "did not answer in time" in ran.err


@pytest.mark.parametrize("call", ["GetCompetition", "DownloadDataFiles", "GET", "StartSubmissionUpload", "PUT"])
def test_every_call_times_out(call, competition, server, folder, cli, configure):
    configure(request_timeout=0.2)
    server.faults[call].extend(["stall"] * TRIES)
    ran = cli("submit", folder / "solution.csv")
    assert ran.status == 1
    assert "did not answer in time" in ran.err
    assert not competition.submissions


def test_fetch_downloads_once(competition, server, folder, cli, workspace):
    data = workspace / "data" / "digit-recognizer"
    assert cli("fetch", "--json").json["folder"] == str(data)
    assert (data / "train.csv").read_bytes() == (folder / "train.csv").read_bytes()
    assert (data / ".gitignore").read_text() == "*\n"
    calls = len(server.calls)
    assert cli("fetch", "https://www.kaggle.com/competitions/digit-recognizer/data").status == 0
    assert len(server.calls) == calls


def test_a_cut_download_resumes(competition, server, cli, workspace):
    noise = os.urandom(5_000_000)
    competition.archive = zipped({"train.csv": noise})
    server.faults["GET"].append("cut")
    assert cli("fetch").status == 0
    assert (workspace / "data" / "digit-recognizer" / "train.csv").read_bytes() == noise
    assert server.headers_of("GET")[-1]["Range"] not in (None, "bytes=0-")


def test_a_download_that_is_no_archive_is_not_kept(competition, cli, workspace):
    whole, competition.archive = competition.archive, b"<html>"
    ran = cli("fetch")
    assert ran.status == 1
    assert "not a whole zip" in ran.err
    assert not (workspace / "data" / "digit-recognizer").exists()
    competition.archive = whole
    assert cli("fetch").status == 0


def test_unaccepted_rules_give_the_link(competition, cli):
    competition.rules_accepted = False
    ran = cli("fetch")
    assert ran.status == 1
    assert "You must accept the rules" in ran.err
    assert "https://www.kaggle.com/competitions/digit-recognizer/rules" in ran.err


def test_a_mistyped_slug_is_suspected(competition, cli):
    assert "Check the spelling of 'digit-recogniser'" in cli("fetch", "digit-recogniser").err


@pytest.mark.parametrize(
    ("fault", "words"),
    [("html", "could not be read"), (RefusalError(429, "Too many requests"), "Too many requests\nWait a while")],
)
def test_other_faults_are_explained(fault, words, competition, server, cli):
    server.faults["GetCompetition"].extend([fault] * TRIES)
    ran = cli("fetch")
    assert ran.status == 1
    assert words in ran.err


@pytest.mark.parametrize("call", ["GetCompetition", "GET", "GetSubmissionLimits", "ListSubmissions", "PUT"])
def test_passing_faults_are_waited_out(call, competition, server, folder, cli):
    server.faults[call].extend([RefusalError(429, "Too many"), RefusalError(503, "Unavailable"), "drop"])
    assert cli("submit", folder / "solution.csv", "--json").json["public_score"] == 1
    assert not server.faults[call]
    assert len(competition.submissions) == 1


def test_a_web_page_does_not_pass_for_a_stored_upload(competition, server, folder, cli):
    server.faults["PUT"].append("html")
    assert cli("submit", folder / "solution.csv", "--json").json["public_score"] == 1


def test_a_download_that_keeps_being_cut_gives_up_and_can_be_finished_later(competition, server, cli):
    server.faults["GET"].extend(["cut"] * 30)
    assert "connection to Kaggle failed" in cli("fetch").err
    assert len(server.headers_of("DownloadDataFiles")) == TRIES
    server.faults.clear()
    assert cli("fetch").status == 0


def test_pauses_double_and_follow_retry_after_up_to_a_minute(competition, server, cli, configure, monkeypatch):
    pauses = []
    monkeypatch.setattr("tenacity.nap.time.sleep", pauses.append)
    configure(retry_pause=1)
    busy = [RefusalError(429, "Too many", {"Retry-After": seconds}) for seconds in (9, 86400)]
    server.faults["GetCompetition"].extend(["html", "drop", *busy])
    assert cli("fetch").status == 0
    assert [pause for pause in pauses if pause] == [1, 2, 9, 60]
