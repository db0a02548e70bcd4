from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kagglebot.ensemble.calibration import best_power, sharpen
from kagglebot.ensemble.combiners import COMBINERS, Evidence, majority
from kagglebot.ensemble.selection import Audit, blend_weights, combine
from kagglebot.task.metrics import METRICS
from kagglebot.task.target import Target


def evidence(stack, truth, metric="accuracy"):
    classes = tuple(map(str, range(max(stack.shape[2], 10 * (metric == "qwk"))))) if truth.dtype.kind == "i" else ()
    return Evidence(stack, Target("y", ("y",), classes, truth, METRICS[metric]))


def members(skills, rows=2000, classes=5, seed=0):
    """Independent members, each seeing the true class's logit raised by its skill."""
    random = np.random.default_rng(seed)
    truth = random.integers(classes, size=rows)
    scores = np.exp([random.normal(size=(rows, classes)) + skill * np.eye(classes)[truth] for skill in skills])
    return (scores / scores.sum(axis=2, keepdims=True)).astype(np.float32), truth


def test_with_shuffled_labels_and_50_members_the_reported_score_stays_at_chance():
    reported, luckiest = [], []
    for seed in range(8):
        stack, truth = members([2] * 50, rows=300, classes=2, seed=seed)
        random = np.random.default_rng(seed)
        stack, shuffled = np.stack([random.permutation(one) for one in stack]), random.permutation(truth)
        reported.append(combine([evidence(stack, shuffled)], "auto").score)
        luckiest.append(max(np.mean(shuffled == one.argmax(axis=1)) for one in stack))
    assert np.mean(reported) == pytest.approx(0.5, abs=0.03)
    assert np.mean(luckiest) > 0.55  # what reporting the winner's own score would have claimed


def test_a_long_search_does_not_flatter_the_audited_score():
    audited, unaudited = [], []
    for seed in range(6):
        random = np.random.default_rng(seed)
        truth, audit = random.integers(2, size=300), np.arange(300) % 2 == 1
        stack = random.dirichlet([3, 3], (2000, 300)).astype(np.float32)
        losses = -np.log(stack[:, ~audit, truth[~audit]]).mean(axis=1)
        mined = evidence(np.concatenate([stack[:2], stack[losses.argsort()[:20]]]), truth)
        audited.append(combine([mined], "blend", Audit(np.flatnonzero(audit), slice(2))).score)
        unaudited.append(combine([mined], "blend").score)
    assert np.mean(audited) == pytest.approx(0.5, abs=0.04)
    assert np.mean(unaudited) > 0.55


def test_the_audited_score_shows_a_real_gain():
    given = evidence(*members([1, 1, 3]))
    audited = combine([given], "blend", Audit(np.arange(0, 2000, 2), slice(2)))
    assert audited.score == pytest.approx(combine([given], "blend").score, abs=2 * audited.noise)
    assert blend_weights([given]).argmax() == 2


def test_votes_decide_and_probabilities_only_break_ties():
    outvoted = [[0.4, 0.35, 0.25], [0.4, 0.35, 0.25], [0, 1, 0]]
    tied = [[0.4, 0.3, 0.3], [0.3, 0.4, 0.3], [0.05, 0.05, 0.9]]
    stack = np.array([outvoted, tied]).transpose(1, 0, 2)
    assert majority(evidence(stack, np.zeros(2, int))).apply(stack).argmax(axis=1).tolist() == [0, 2]


def test_auto_does_not_let_weak_members_outvote_a_strong_one():
    combination = combine([evidence(*members([3.5, 1, 1]))], "auto")
    assert combination.name != "majority"
    assert combination.score > combination.candidates["majority"] + 0.05


def test_auto_combines_members_that_err_apart():
    combination = combine([evidence(*members([2, 2, 2]))], "auto")
    assert combination.name in ("blend", "stack")
    assert combination.score > combination.candidates["single"] + 0.1


def test_a_named_combiner_holds():
    combination = combine([evidence(*members([3.5, 1, 1]))], "majority")
    assert (combination.name, combination.score) == ("majority", combination.candidates["majority"])


def test_calibration_undoes_timidity():
    (calibrated,), truth = members([1], rows=20_000)
    assert best_power(sharpen(calibrated, 0.5), truth) == pytest.approx(2, abs=0.15)


@given(st.lists(st.floats(-3, 30), min_size=1, max_size=4), st.integers(4, 40), st.integers(2, 5))
def test_every_rule_gives_probabilities(skills, rows, classes):
    stack, truth = members(skills, rows, classes)
    for combiner in COMBINERS.values():
        combined = combiner(evidence(stack, truth)).apply(stack)
        assert combined.min() >= 0
        assert combined.sum(axis=1) == pytest.approx(1, abs=1e-4)


def test_thresholds_are_fitted_for_the_metric_and_do_not_flatter_it():
    random = np.random.default_rng(0)
    chance = random.beta(0.5, 8, 4000)
    stack, truth = np.stack([1 - chance, chance], axis=1)[None], (random.random(4000) < chance).astype(int)
    fitted, fresh = evidence(stack, truth, "f1"), evidence(stack, (random.random(4000) < chance).astype(int), "f1")
    combination = combine([fitted], "blend")
    assert combination.score > fitted.target.score(stack[0].argmax(axis=1)) + 0.15
    assert combination.score < fresh.target.score(combination.deciders[0].answers(stack)) + 2 * combination.noise


def test_grades_are_spread_out_for_kappa():
    random = np.random.default_rng(0)
    signal = random.normal(4.5, 0.7, 3000)
    grades = np.rint(signal + random.normal(0, 1.2, 3000)).clip(0, 9).astype(int)
    given = evidence(signal[None, :, None], grades, "qwk")
    assert combine([given], "single").score > given.target.score(np.rint(signal)) + 0.04


@pytest.mark.parametrize(("metric", "weights"), [("rmse", [0.5, 0.5, 0]), ("medae", [0, 0, 1])])
def test_a_blend_of_numbers_follows_the_metric(metric, weights):
    random = np.random.default_rng(0)
    truth = random.normal(size=3000)
    mostly_exact = np.where(random.random(3000) < 0.02, 40, 0)
    errors = np.stack([random.normal(size=3000) * 3, random.normal(size=3000) * 3, mostly_exact * 2])
    combination = combine([evidence((truth + errors)[:, :, None], truth, metric)], "blend")
    assert combination.weights == pytest.approx(weights, abs=0.15)


@pytest.mark.parametrize("by_time", [False, True])
def test_a_stacker_cancels_a_shared_error_but_never_fits_a_periods_level(by_time):
    random = np.random.default_rng(0)
    truth, shared = random.normal(size=(2, 3000))
    given = evidence((truth + np.outer([0.3, 0.6], shared) + 1)[:, :, None], truth, "rmse")
    given = Evidence(given.stack, replace(given.target, by_time=by_time))
    stacked = combine([given], "stack")
    assert stacked.weights[1] < 0
    assert stacked.score > 0.99 if by_time else stacked.score < 0.2
    assert (combine([given], "auto").name == "stack") != by_time


def test_errors_that_a_group_shares_neither_flatter_the_score_nor_shrink_its_noise():
    random, groups = np.random.default_rng(0), np.arange(2000) // 100
    truth = random.normal(size=20)[groups]
    blind = evidence(random.normal(size=(30, 20))[:, groups, None], truth, "rmse")
    grouped = Evidence(blind.stack, replace(blind.target, groups=groups))
    assert combine([blind], "stack").score < 0.3 * truth.std()
    assert combine([grouped], "stack").score > 0.8 * truth.std()
    assert combine([grouped], "majority").noise > 5 * combine([blind], "majority").noise


def test_near_a_perfect_auc_a_poor_member_gets_no_weight_for_breaking_ties():
    stack, truth = members([5, 0.7], rows=2400, classes=2)
    assert blend_weights([evidence(stack, truth, "auc")])[1] < 0.07
