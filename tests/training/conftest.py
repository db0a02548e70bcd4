import pytest

from kagglebot.progress import ignore
from kagglebot.training.budget import Budget
from kagglebot.training.members import Pool
from kagglebot.training.planner import Planner
from kagglebot.training.recipes import Entry, Recipe
from kagglebot.training.runner import Runner
from kagglebot.training.shelf import Shelf
from kagglebot.training.store import Store
from kagglebot.training.trainer import Trainer
from tests import samples
from tests.training.clocked import Clock


@pytest.fixture
def train(tmp_path):
    def run(seconds, *models, keep_all=False, grow=False, seed=0, task=None):
        Clock.now = 0.0
        runner = Runner(task or samples.task_of(*samples.digits(300)), Store(tmp_path / "runs"), "cpu", cores=1)
        trainer = Trainer(runner, Shelf(tmp_path / "runs"), Budget(seconds, clock=lambda: Clock.now), Pool(), ignore)
        entries = tuple(Entry(f"member{place}", model) for place, model in enumerate(models))
        planner = Planner(trainer, Recipe("test", entries, keep_all=keep_all, grow=grow), seed)
        planner.train()
        return planner

    return run
