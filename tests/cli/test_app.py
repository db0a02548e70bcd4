import pytest
import torch

from kagglebot.ledger.ledger import Ledger


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "--budget", "10"], "90s, 10m or 2h"),
        (["run", "--budget", "0s"], "positive"),
        (["run", "--model", "rf", "--ensemble"], "only one of them"),
        (["run", "--combine", "blend"], "Add --ensemble"),
        (["run", "--if-better", "--no-submit"], "only one of them"),
        (["ledger", "--csv", "--json"], "only one of"),
        (["run", "--model", "resnet"], "The models are convnet"),
        (["run", "--ensemble", "--recipe", "nope"], "classic, images"),
        (["run", "./missing", "--model", "rf"], "is not a folder"),
        (["submit", "missing.csv"], "no file missing.csv"),
        (["fetch", "https://example.com/competitions/titanic"], "not a competition's address"),
    ],
)
def test_bad_usage_exits_2_with_its_cause(arguments, words, cli, server):
    ran = cli(*arguments)
    assert (ran.status, ran.out) == (2, "")
    assert words in ran.err
    assert not server.calls


def test_an_absent_device_is_an_error(cli, folder, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    ran = cli("run", folder, "--device", "cuda")
    assert ran.status == 2
    assert "no cuda device" in ran.err


@pytest.mark.parametrize("arguments", [["--help"], ["ledger"], ["models"]])
def test_quick_commands_load_no_heavy_library(arguments, process):
    ran = process(*arguments, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rsplit("|", 1)[-1].strip() for line in ran.err.splitlines()}
    assert ran.status == 0
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "torch", "sklearn", "kaggle", "matplotlib", "jinja2"}


def test_models_lists_the_users_recipes_too(cli, quick_recipe):
    listing = cli("models", "--json").json
    assert {"rf", "mlp", "lenet5", "convnet"} <= {model["name"] for model in listing["models"]}
    assert {recipe["name"] for recipe in listing["recipes"]} == {"classic", "images", "quick", "tables"}


def test_an_empty_ledger_is_not_created_by_reading(cli, workspace):
    assert cli("ledger", "--json").json == []
    assert not list(workspace.iterdir())


def test_settings_name_the_competition_and_a_mistyped_key(cli, workspace, folder):
    (workspace / "kagglebot.toml").write_text(f"\ufeffcompetition = '{folder}'\r\n", encoding="utf-8")
    assert cli("fetch", "--json").json["folder"] == str(folder)
    (workspace / "kagglebot.toml").write_text("competiton = 'titanic'")
    ran = cli("fetch")
    assert ran.status == 2
    assert "unknown key 'competiton'" in ran.err


def test_a_file_name_stays_text_in_the_terminal(cli, folder, workspace):
    name = "[bold]x\x1b[2J.csv"
    (workspace / name).write_bytes((folder / "solution.csv").read_bytes())
    cli("submit", name, "-c", folder)
    assert "[bold]x?[2J.csv" in cli("ledger", folder).out


def test_a_second_inspect_reads_no_data_until_a_file_changes(folder, process):
    first, second = (process("inspect", folder, PYTHONPROFILEIMPORTTIME="1") for _ in range(2))
    assert (second.out, "pandas" in first.err, "pandas" in second.err) == (first.out, True, False)
    (folder / "train.csv").write_text("".join((folder / "train.csv").read_text().splitlines(True)[:-1]))
    assert "399 training" in process("inspect", folder).out


def test_the_table_shows_the_latest_entries_and_json_all(cli, workspace):
    ledger = Ledger(workspace / "submissions" / "ledger.db")
    for number in range(45):
        ledger.add_intent("digit-recognizer", f"file{number}.csv", str(number), "")
    shown = cli("ledger").out
    assert ("latest 40" in shown, "file4.csv" in shown, "file44.csv" in shown) == (True, False, True)
    assert "file4.csv" in cli("ledger", "--last", 41).out
    assert [len(cli("ledger", "--json", *more).json) for more in ([], ["--last", 2])] == [45, 2]


def test_inspect_sees_a_change_to_a_file_that_a_setting_names(folder, cli, configure):
    (folder / "train.csv").rename(train := folder.with_name("elsewhere.csv"))
    configure(train="../elsewhere.csv")
    assert "400 training" in cli("inspect", folder).out
    train.write_text("".join(train.read_text().splitlines(True)[:-1]))
    assert "399 training" in cli("inspect", folder).out
