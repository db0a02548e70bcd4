import pytest

from kagglebot.scheduling import setup
from kagglebot.scheduling.source import pinned

COMMIT = "a" * 40


def test_init_writes_both_files_and_overwrites_neither(cli, workspace, server, monkeypatch):
    monkeypatch.setattr(setup, "own_source", lambda: f"git+https://example.invalid/kagglebot@{COMMIT}")
    done = cli("init", "https://www.kaggle.com/competitions/titanic", "--json").json
    assert done["written"] == ["kagglebot.toml", ".github/workflows/kagglebot.yml"]
    assert (workspace / "kagglebot.toml").read_text().startswith('competition = "titanic"')
    assert COMMIT in (workspace / setup.WORKFLOW).read_text()
    (workspace / setup.WORKFLOW).write_text("mine")
    again = cli("init", "spaceship-titanic", "--json").json
    assert (again["written"], again["kept"]) == ([], done["written"])
    assert "does not name spaceship-titanic" in again["next_steps"][0]
    assert (workspace / setup.WORKFLOW).read_text() == "mine"
    assert not server.calls


def test_an_unknown_source_is_asked_for(cli, monkeypatch):
    monkeypatch.setattr(setup, "own_source", lambda: None)
    assert "1. Set KAGGLEBOT_SOURCE" in cli("init").out


def test_a_local_folder_gets_settings_alone(cli, folder):
    assert cli("init", folder, "--json").json["written"] == ["kagglebot.toml"]
    assert cli("fetch", "--json").json["folder"] == str(folder)


@pytest.mark.parametrize(
    "source",
    ["kagglebot", "git+https://h/k@main", f"git+https://me:secret@h/k@{COMMIT}", f"git+https://h/${{{{x}}}}@{COMMIT}"],
)
def test_a_source_must_be_a_plain_pinned_url(source, cli, workspace):
    assert cli("init", "--source", source).status == 2
    assert not list(workspace.iterdir())


@pytest.mark.parametrize(
    "url", ["git@host.org:me/k.git", "ssh://git@host.org/me/k.git", "https://me:secret@host.org/me/k.git"]
)
def test_a_remote_becomes_a_url_that_a_runner_can_read_and_that_holds_no_login(url):
    assert pinned(url, COMMIT) == f"git+https://host.org/me/k.git@{COMMIT}"
