"""The planner, on a clock that only the models move."""

import pytest

from kagglebot.errors import KagglebotError
from kagglebot.training.budget import Budget
from tests import samples
from tests.training.clocked import Clock, Filler, Sleeper


@pytest.mark.parametrize("seconds", [30, 600, 7200])
def test_work_is_sized_to_fill_the_budget(seconds, train):
    planner = train(seconds, Sleeper(seconds=2), Sleeper(), Sleeper())
    assert 0.85 * seconds < Clock.now <= seconds
    assert [list(member.results) for member in planner.pool.members] == [[0, 1]] * 3


def test_a_fixed_model_ends_when_it_is_done(train):
    train(600, Sleeper(seconds=5))
    assert Clock.now < 15


def test_more_budget_buys_more_folds_and_then_longer_training(train):
    members = [train(seconds, Filler()).pool.members[0] for seconds in (100, 450, 5000)]
    assert [len(member.results) for member in members] == [2, 4, 5]
    assert members[0].model.size < members[1].model.size < members[2].model.size


def test_a_machine_that_slows_down_still_keeps_the_budget(train, tmp_path):
    planner = train(100, Sleeper(slowdown=5))
    assert Clock.now <= 110
    assert planner.pool.members[0].results[0].facts["cut_at"] < 1
    assert not list(tmp_path.glob("runs/*.npz"))


@pytest.mark.parametrize(
    ("model", "reason"),
    [(Sleeper(answer="x"), "it failed"), (Sleeper(answer="nan"), "not finite"), (Sleeper(set_up=500), "does not fit")],
)
def test_a_member_that_fails_or_cannot_fit_is_left_out_unless_the_recipe_keeps_all(model, reason, train):
    planner = train(100, model, Sleeper())
    assert [member.name for member in planner.pool.members] == ["member1"]
    assert reason in planner.left_out["member0"]
    with pytest.raises(KagglebotError, match="needs its member member0"):
        train(100, model, Sleeper(), keep_all=True)


def test_keep_all_shortens_every_member_to_fit(train):
    planner = train(20, Sleeper(slowdown=3), Sleeper(), Sleeper(), keep_all=True)
    assert len(planner.pool.members) == 3
    assert Clock.now <= 22


def test_waiting_for_kaggle_is_not_counted():
    budget = Budget(10, clock=lambda: Clock.now)
    with budget.paused():
        Clock.now += 100
    assert budget.left == pytest.approx(10)


def reused(planner):
    return [member.reused for member in planner.pool.members]


def test_a_member_is_reused_until_the_data_the_seed_or_the_budget_changes(train):
    assert reused(train(100, Sleeper())) == [False]
    assert (reused(train(110, Sleeper())), Clock.now) == ([True], 0)
    assert reused(train(100, Sleeper(), seed=1)) == [False]
    assert reused(train(100, Sleeper(), task=samples.task_of(*samples.digits(301)))) == [False]
    (longer,) = train(300, Sleeper()).pool.members
    assert not longer.reused
    assert [member.card for member in train(100, Sleeper()).pool.members] == [longer.card]


def test_an_interrupted_run_loses_only_the_member_in_progress(train, monkeypatch):
    models, fit = [Sleeper(seconds=length) for length in (2, 3, 4)], Sleeper.fit

    def interrupted(model, *arguments):
        if model.seconds == 4:
            raise KeyboardInterrupt
        return fit(model, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Sleeper, "fit", interrupted)
        train(100, *models)
    assert reused(train(100, *models)) == [True, True, False]


@pytest.mark.parametrize("pattern", ["*.npz", "*.member.json"])
def test_what_is_damaged_is_trained_again_and_nothing_else(pattern, train, tmp_path):
    models = Sleeper(seconds=10), Sleeper(seconds=11)
    train(100, *models)
    damaged = next((tmp_path / "runs").glob(pattern))
    damaged.write_bytes(damaged.read_bytes()[:100])
    assert sorted(reused(train(100, *models))) == [False, True]
    assert Clock.now < 14
    assert reused(train(100, *models)) == [True, True]


def test_a_later_run_goes_further_down_the_recipe_and_remembers_what_cannot_fit(train, monkeypatch):
    models, tried = [Sleeper(), Sleeper(set_up=80), Sleeper(set_up=500)], []
    assert list(train(100, *models, grow=True).left_out) == ["member1", "member2"]
    assert list(train(100, *models, grow=True).left_out) == ["member2"]
    train(100, *models, grow=True)
    measure = Sleeper.measure
    monkeypatch.setattr(Sleeper, "measure", lambda model, *rest: tried.append(model.set_up) or measure(model, *rest))
    assert list(train(100, *models, grow=True).left_out) == ["member2"]
    assert tried
    assert 500 not in tried


def test_a_minor_member_that_cannot_keep_to_its_share_leaves_the_time_to_the_next(train):
    planner = train(100, Sleeper(seconds=5), Sleeper(set_up=80), Sleeper(), Sleeper(), grow=True)
    assert (list(planner.left_out), len(planner.pool.planned)) == (["member1"], 3)
