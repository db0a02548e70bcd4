import json
import shutil

import pytest

from tests.stand_in import KEY, USERNAME


@pytest.fixture
def doctor(toy, cli):
    def examine():
        ran = cli("doctor", "toy", "--json")
        checks = {check["name"]: (check["state"], check["detail"]) for check in json.loads(ran.out)}
        assert ran.status == any(state == "failed" for state, _ in checks.values())
        return checks

    return examine


def test_a_sound_set_up_passes(doctor, cli):
    checks = doctor()
    assert list(checks) == ["credentials", "rules", "quota", "disk", "ledger", "device"]
    assert [checks[name][0] for name in ("credentials", "rules", "quota", "ledger")] == ["ok"] * 4
    assert "left today: 5" in cli("doctor", "toy").out


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"KAGGLE_API_TOKEN": "", "KAGGLE_KEY": " "}, "Set but empty, as a missing repository secret is"),
        ({"KAGGLE_API_TOKEN": "KGAT_old"}, "The token in KAGGLE_API_TOKEN is stale"),
        ({"KAGGLE_API_TOKEN": "KGAT_old", "KAGGLE_USERNAME": USERNAME, "KAGGLE_KEY": KEY}, "is stale"),
        ({"KAGGLE_API_TOKEN": "", "KAGGLE_USERNAME": USERNAME, "KAGGLE_KEY": "wrong"}, "401"),
    ],
)
def test_bad_credentials_are_named(variables, words, toy, process):
    ran = process("doctor", "toy", **variables)
    assert ran.status == 1
    assert words in ran.out
    assert "kaggle.com/settings/api" in ran.out
    assert "KGAT_old" not in ran.out + ran.err


def test_rules_and_quota(toy, doctor, configure):
    configure(reserve=5)
    assert doctor()["quota"][0] == "warning"
    toy.rules_accepted = False
    state, detail = doctor()["rules"]
    assert (state, "competitions/toy/rules" in detail) == ("failed", True)


def test_a_full_disk_and_a_damaged_ledger(doctor, workspace, monkeypatch):
    usage = shutil.disk_usage(workspace)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    (workspace / "submissions").mkdir()
    (workspace / "submissions" / "ledger.db").write_bytes(b"not a database" * 100)
    checks = doctor()
    assert (checks["disk"][0], checks["ledger"][0]) == ("failed", "failed")
    assert "kagglebot sync" in checks["ledger"][1]


def test_a_local_folder_needs_no_account(folder, server, cli):
    assert cli("doctor", folder).status == 0
    assert not server.calls
