import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

import kagglebot
from kagglebot.cli.app import main
from tests import samples, stand_in, table_samples

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no CUDA device")


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """Before any test can import the client: a temporary home and workspace, and only the stand-in to talk to."""
    for name in [name for name in os.environ if name.startswith(("KAGGLE", "VERBOSE", "XDG_CONFIG"))]:
        monkeypatch.delenv(name)
    for folder in ("home", "workspace"):
        (tmp_path / folder).mkdir()
    monkeypatch.chdir(tmp_path / "workspace")
    with stand_in.StandIn() as running:
        home = dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path / "home"))
        for name, value in {**running.environment, **home, "COLUMNS": "120"}.items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture
def workspace(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def quick_recipe(workspace):
    (workspace / "ensembles").mkdir()
    (workspace / "ensembles" / "quick.toml").write_text(samples.QUICK_RECIPE)
    return ("--ensemble", "--recipe", "quick")


@pytest.fixture
def folder(tmp_path):
    """A local competition with a solution."""
    return samples.write(tmp_path / "digits", samples.tables(*samples.digits(460)))


@pytest.fixture
def configure(workspace):
    """Writes kagglebot.toml, with pauses that a test can afford."""

    def write(**keys):
        keys = {"retry_pause": 0.002, "list_lag": 0.3, **keys}
        (workspace / "kagglebot.toml").write_text("".join(f"{key} = {json.dumps(keys[key])}\n" for key in keys))

    return write


@pytest.fixture
def toy(server, tmp_path, monkeypatch, configure, workspace):
    """A small table served as `toy`, with the recipes weak.toml, middling.toml and good.toml."""
    table, signal = table_samples.rows(900)
    files = samples.write(tmp_path / "toy", table_samples.files(table, table_samples.classes(signal, [0, 1, 2])))
    for name, penalty in {"weak": 3000, "good": 1, "middling": 10}.items():
        (workspace / f"{name}.toml").write_text(table_samples.LINEAR_RECIPE.format(penalty))
    configure()
    monkeypatch.setenv("KAGGLE_API_TOKEN", stand_in.TOKEN)
    server.competitions["toy"] = stand_in.Competition.from_folder(files, files / "solution.csv")
    return server.competitions["toy"]


@pytest.fixture
def competition(server, folder, monkeypatch, configure):
    """The digits served as digit-recognizer, to a user who has a token."""
    configure()
    monkeypatch.setenv("KAGGLE_API_TOKEN", stand_in.TOKEN)
    server.competitions["digit-recognizer"] = stand_in.Competition.from_folder(folder, folder / "solution.csv")
    return server.competitions["digit-recognizer"]


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["kagglebot", *map(str, arguments)])
        monkeypatch.setattr(kagglebot, "IMPORTED_AT", time.monotonic())
        with pytest.raises(SystemExit) as stop:
            main()
        return Ran(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def process():
    """The command in a process of its own, for what happens as modules are imported."""

    def run(*arguments, **environment):
        command = [sys.executable, "-m", "kagglebot", *map(str, arguments)]
        done = subprocess.run(command, env={**os.environ, **environment}, capture_output=True, text=True, timeout=120)
        return Ran(done.returncode, done.stdout, done.stderr)

    return run
