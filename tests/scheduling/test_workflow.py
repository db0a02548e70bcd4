"""The workflow's own shell steps, from fresh clones, against the stand-in."""

import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml

from kagglebot.ledger.ledger import Ledger
from kagglebot.scheduling.setup import WORKFLOW, workflow_text
from tests.scheduling.actions import GitHub, git
from tests.stand_in import TOKEN, RefusalError
from tests.table_samples import LINEAR_RECIPE

SOURCE = "git+https://example.invalid/kagglebot.git@" + "a" * 40
OURS = Path(__file__).parents[2] / WORKFLOW


@pytest.fixture
def github(toy, cli, configure, workspace, tmp_path):
    configure(competition="toy", list_lag=20)
    (workspace / "ensembles").mkdir()
    (workspace / "ensembles" / "tables.toml").write_text(LINEAR_RECIPE.format(1))
    assert cli("init", "--source", SOURCE).status == 0
    hub = GitHub(tmp_path / "github", {"secrets.KAGGLE_API_TOKEN": TOKEN, "github.event.repository.private": False})
    hub.publish(workspace)
    return hub


def history(github):
    path = github.folder / "ledger.db"
    path.write_bytes(git(github.origin, "show", "kagglebot-ledger:ledger.db"))
    return Ledger(path).history()


@pytest.mark.skipif(not shutil.which("gpg"), reason="gpg is not installed")
def test_two_runs_share_a_ledger_and_an_encrypted_store(github, toy):
    github.context["secrets.KAGGLEBOT_CACHE_KEY"] = "a long 'made-up' $key"
    first, second = github.trigger(), github.trigger()

    assert (first.failed, second.failed) == (False, False), first.log + second.log
    assert [(entry.run_id, entry.status) for entry in history(github)] == [(1, "complete"), (2, "not submitted")]
    assert len(toy.submissions) == 1
    assert f"asked: uv pip install --system --torch-backend cpu {SOURCE}" in first.log
    assert "    Public score: 0.9" in first.summary
    assert "Members reused from earlier runs: 1" in second.summary
    (cached,) = github.cache.iterdir()
    assert not tarfile.is_tarfile(cached)
    assert b".npz" not in cached.read_bytes()
    assert git(github.origin, "ls-tree", "--name-only", "kagglebot-ledger").split() == [b"ledger.csv", b"ledger.db"]
    assert git(github.origin, "rev-list", "--count", "kagglebot-ledger").strip() == b"2"
    assert TOKEN not in first.log + first.summary


def test_a_runner_lost_after_kaggle_accepts_causes_no_duplicate(github, toy, server):
    toy.list_lag = 1
    server.faults["CreateSubmission"].append(github.lose_the_runner)
    assert github.trigger().lost
    assert not git(github.origin, "branch", "--list", "kagglebot-ledger")

    second = github.trigger()

    assert not second.failed, second.log
    (accepted,) = toy.submissions
    assert [(entry.ref, entry.status) for entry in history(github) if entry.ref] == [(accepted["ref"], "complete")]
    assert not github.cache.exists()
    assert "a public repository needs the secret KAGGLEBOT_CACHE_KEY" in second.summary


def test_a_failed_run_still_saves_its_ledger_and_its_waiting_file_but_no_data(github, server):
    github.context["github.event.repository.private"] = True
    server.faults["PUT"].append(RefusalError(403, "Forbidden"))
    run = github.trigger()
    assert run.failed
    assert "The upload failed" in run.summary
    assert [entry.status for entry in history(github)] == ["failed"]
    with tarfile.open(github.cache / "store.tar") as store:
        tables = [name for name in store.getnames() if name.endswith(".csv")]
    assert [Path(name).parent.as_posix() for name in tables] == ["submissions/toy/kept"]


def test_an_input_stays_text(github):
    github.context["inputs.budget"] = '1s"; touch "$RUNNER_TEMP/ran"; "$(touch $RUNNER_TEMP/ran)'
    run = github.trigger()
    assert "is not a budget" in run.summary
    assert not (run.folder / "temp" / "ran").exists()


def test_it_is_idle_without_its_secret(github, server):
    del github.context["secrets.KAGGLE_API_TOKEN"]
    run = github.trigger()
    assert (run.failed, server.calls) == (False, [])
    assert "Idle until" in run.summary


def test_only_the_step_that_calls_kaggle_has_its_secret_and_no_script_holds_an_expression():
    jobs = yaml.safe_load(workflow_text(SOURCE))["jobs"].values()
    steps = [step for job in jobs for step in job["steps"]]
    assert not any("${{" in step.get("run", "") for step in steps)
    assert not any("secrets." in str(job.get("env")) for job in jobs)
    assert [step["name"] for step in steps if "KAGGLE_API_TOKEN" in step.get("env", {})] == ["Train and submit"]


def test_it_installs_the_client_that_we_test():
    tested = re.findall(r"^kaggle\w*==.*", (OURS.parents[2] / "constraints.txt").read_text(), re.MULTILINE)
    assert re.findall(r"kaggle\w*==\S+", workflow_text(SOURCE)) == tested


def test_our_own_workflow_is_the_same_one():
    assert OURS.read_text() == workflow_text("."), "run `make workflow`"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_passes(github, workspace):
    linted = subprocess.run(
        ["actionlint", workspace / WORKFLOW, *OURS.parent.iterdir()], capture_output=True, text=True
    )
    assert linted.returncode == 0, linted.stdout
