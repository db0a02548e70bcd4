"""The planner, on a clock that only the models move."""

from typing import ClassVar

import numpy as np
import pytest

from kagglebot.errors import KagglebotError
from kagglebot.models.base import Fit, ImageModel, Pace
from kagglebot.progress import ignore
from kagglebot.training.budget import Budget
from kagglebot.training.planner import Planner
from kagglebot.training.recipes import Entry, Recipe
from kagglebot.training.runner import Runner
from kagglebot.training.store import Store
from tests import samples


class Clock:
    now = 0.0


class Sleeper(ImageModel):
    name: ClassVar[str] = "sleeper"
    size_field: ClassVar[str] = "seconds"
    least_size: ClassVar[float] = 1.0

    seconds: float = 10_000.0
    set_up: float = 0
    slowdown: float = 1
    answer: str = "0.1"

    def measure(self, data, context, seconds):
        Clock.now += seconds
        return Pace(self.set_up, 1)

    def fit(self, data, context):
        Clock.now += self.set_up
        for step in range(1, 101):
            Clock.now += self.seconds * self.slowdown / 100
            if not context.tick(step / 100):
                break
        return Fit(*(np.full((len(rows), 10), float(self.answer)) for rows in (data.validation, data.test)))


class Filler(Sleeper):
    ample_size: ClassVar[float] = 100


@pytest.fixture
def train(tmp_path):
    def run(seconds, *models, keep_all=False):
        Clock.now = 0.0
        runner = Runner(samples.task_of(*samples.digits(200)), Store(tmp_path / "runs"), "cpu", cores=1)
        planner = Planner(runner, Budget(seconds, clock=lambda: Clock.now), 0, ignore)
        entries = tuple(Entry(f"member{place}", model) for place, model in enumerate(models))
        planner.train(Recipe("test", entries, keep_all=keep_all))
        return planner

    return run


@pytest.mark.parametrize("seconds", [30, 600, 7200])
def test_work_is_sized_to_fill_the_budget(seconds, train):
    planner = train(seconds, Sleeper(seconds=2), Sleeper(), Sleeper())
    assert 0.85 * seconds < planner.budget.spent <= seconds
    assert [list(member.results) for member in planner.members] == [[0, 1]] * 3


def test_a_fixed_model_ends_when_it_is_done(train):
    assert train(600, Sleeper(seconds=5)).budget.spent < 15


def test_more_budget_buys_more_folds_and_then_longer_training(train):
    members = [train(seconds, Filler()).members[0] for seconds in (100, 450, 5000)]
    assert [len(member.results) for member in members] == [2, 4, 5]
    assert members[0].model.size < members[1].model.size < members[2].model.size


def test_a_machine_that_slows_down_still_keeps_the_budget(train, tmp_path):
    planner = train(100, Sleeper(slowdown=5))
    assert planner.budget.spent <= 110
    assert planner.members[0].results[0].facts["cut_at"] < 1
    assert not list(tmp_path.glob("runs/*.npz"))


@pytest.mark.parametrize(
    ("model", "reason"),
    [(Sleeper(answer="x"), "it failed"), (Sleeper(answer="nan"), "not finite"), (Sleeper(set_up=500), "does not fit")],
)
def test_a_member_that_fails_or_cannot_fit_is_left_out_unless_the_recipe_keeps_all(model, reason, train):
    planner = train(100, model, Sleeper())
    assert [member.name for member in planner.members] == ["member1"]
    assert reason in planner.left_out["member0"]
    with pytest.raises(KagglebotError, match="needs its member member0"):
        train(100, model, Sleeper(), keep_all=True)


def test_keep_all_shortens_every_member_to_fit(train):
    planner = train(20, Sleeper(slowdown=3), Sleeper(), Sleeper(), keep_all=True)
    assert len(planner.members) == 3
    assert planner.budget.spent <= 22


def test_waiting_for_kaggle_is_not_counted():
    budget = Budget(10, clock=lambda: Clock.now)
    with budget.paused():
        Clock.now += 100
    assert budget.left == pytest.approx(10)
