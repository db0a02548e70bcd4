import asyncio
from dataclasses import asdict
from pathlib import Path

import pytest

import kagglebot


def test_run_does_what_the_command_does_even_inside_a_notebooks_event_loop(toy, cli, workspace, monkeypatch, capsys):
    async def cell():
        return kagglebot.run("toy", recipe="good.toml", budget=30, workspace=workspace, progress=False)

    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(workspace.parent)
        result = asyncio.run(cell())
    assert capsys.readouterr() == ("", "")
    assert (result.submitted, result.public_score) == (True, float(toy.submissions[0]["publicScore"]))
    command = cli("run", "toy", "--recipe", "good.toml", "--json").json
    assert (command.keys(), command["validation_score"]) == (asdict(result).keys(), result.validation_score)

    history = kagglebot.history("toy")
    assert list(history.columns) == list(cli("ledger", "toy", "--json").json[0])
    assert history["status"].tolist() == ["complete", "not submitted"]
    assert history["public_score"].max() == result.public_score
    assert history["time"].is_monotonic_increasing


def test_an_empty_history_has_its_columns():
    history = kagglebot.history()
    assert (len(history), history["validation_score"].dtype) == (0, float)


@pytest.mark.parametrize("options", [{"device": "tpu"}, {"combine": "mean"}, {"budget": -1}, {"seed": -1}])
def test_bad_options_raise_our_error(options):
    with pytest.raises(kagglebot.InputError):
        kagglebot.run(Path("data"), **options)
