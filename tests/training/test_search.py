"""Recipes that grow, on a clock that only the models move."""

import os
from dataclasses import replace

import numpy as np
import pytest

from kagglebot.models.catalog import load_model, models_for
from kagglebot.training import search, shelf, trials
from kagglebot.training.members import Card, Lineage, Trained
from kagglebot.training.runner import Runner
from kagglebot.training.store import Store
from kagglebot.training.variation import drawn_around
from tests import samples, table_samples
from tests.training.clocked import Clock, Guesser, Sleeper


def test_a_second_run_spends_its_budget_on_new_seeds_and_then_new_settings(train):
    train(30, Guesser(), Guesser(whim=2))
    planner = train(30, Guesser(), Guesser(whim=2), grow=True)
    assert [member.reused for member in planner.pool.planned] == [True, True]
    assert 24 < Clock.now <= 30
    whims = [member.model.whim for member in planner.pool.found]
    assert sorted(whims[:2]) == [1, 2]
    assert len(set(whims[2:]) - {1, 2}) >= 2
    later = train(30, Guesser(), Guesser(whim=2), grow=True).pool.found
    assert [member.card for member in later if member.reused] == [member.card for member in planner.pool.found]
    assert len({member.card.lineage.seed for member in later}) == len(later) > len(whims)


def test_members_of_an_entry_that_left_the_recipe_leave_the_blend(train):
    train(30, Guesser(), grow=True)
    assert not any(member.reused for member in train(30, Guesser(whim=3), grow=True).pool.members)


def test_the_store_stays_bounded(train, tmp_path, monkeypatch):
    monkeypatch.setattr(search, "MOST_FOUND", 8)
    monkeypatch.setattr(shelf, "MOST_IDLE", 2)
    for seed in range(5):
        train(30, Sleeper(seconds=1), seed=seed)
    (stray := tmp_path / "runs" / ".killed.part").touch()
    os.utime(stray, (0, 0))
    planner = train(150, Guesser(), grow=True)
    assert planner.trainer.shelf.notebook.draws > 20
    assert len(planner.trainer.shelf.cards()) <= 1 + 8 + 2
    assert len(list((tmp_path / "runs").glob("*.npz"))) == 2 * len(planner.trainer.shelf.cards())
    assert not stray.exists()


def test_the_truth_of_audit_rows_has_no_say_in_the_search(train, tmp_path, monkeypatch):
    monkeypatch.setattr(search, "MOST_FOUND", 8)
    task = samples.task_of(*samples.digits(300))

    def found_with_other_truth(rows):
        (target,) = task.targets
        changed = replace(task, targets=(replace(target, truth=np.where(rows, (target.truth + 1) % 10, target.truth)),))
        (tmp_path / "runs" / "search.json").unlink(missing_ok=True)
        return [member.name for member in train(100, Guesser(), grow=True, task=changed).pool.found]

    found = found_with_other_truth(False)
    assert found_with_other_truth(task.split.audit) == found
    assert found_with_other_truth(~task.split.audit) != found


@pytest.mark.parametrize("searched", [False, True])
def test_the_trial_of_a_searched_member_is_not_judged_on_audit_rows(searched, tmp_path, monkeypatch):
    task, judged = table_samples.understood(tmp_path / "data", table_samples.files(*table_samples.rows())), []
    runner = Runner(task, Store(tmp_path), "cpu")
    monkeypatch.setattr(type(runner.bench.subjects[0]), "loss", lambda _, rows, outputs: judged.extend(rows) or 1.0)
    trials.run_trials(load_model("linear", "tables")(), runner, 5, searched)
    assert judged
    assert task.split.audit[judged].any() != searched


@pytest.mark.parametrize(("name", "kind"), [(name, kind) for kind in ("images", "tables") for name in models_for(kind)])
def test_every_model_can_be_varied_for_generations(name, kind):
    model, random, seen = load_model(name, kind)(), np.random.default_rng(0), set()
    model = model.with_defaults(**{knob: span[0] for knob, span in model.knobs.items()})
    facts = {"id": "", "name": name, "params": {}, "jobs": {}, "refit_weight": 0, "seconds": 0, "run_device": "cpu"}
    facts |= {"model": name, "basis": "", "trained_at": 0}
    for _ in range(20):
        card = Card(lineage=Lineage(origin="", seed=0, allowance=0), asked=model.model_dump(mode="json"), **facts)
        seen.add(model := drawn_around(Trained(card, {}, False, model), random))
    assert len(seen) > 3
