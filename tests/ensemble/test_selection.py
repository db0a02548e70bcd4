import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kagglebot.ensemble.calibration import best_power, sharpen
from kagglebot.ensemble.combiners import COMBINERS, majority
from kagglebot.ensemble.selection import combine
from kagglebot.task.metrics import ACCURACY


def members(skills, rows=2000, classes=5, seed=0):
    """Independent members, each seeing the true class's logit raised by its skill."""
    random = np.random.default_rng(seed)
    truth = random.integers(classes, size=rows)
    scores = np.exp([random.normal(size=(rows, classes)) + skill * np.eye(classes)[truth] for skill in skills])
    return (scores / scores.sum(axis=2, keepdims=True)).astype(np.float32), truth


def test_with_shuffled_labels_and_50_members_the_reported_score_stays_at_chance():
    reported, luckiest = [], []
    for seed in range(12):
        stack, truth = members([2] * 50, rows=300, classes=2, seed=seed)
        random = np.random.default_rng(seed)
        stack, shuffled = np.stack([random.permutation(one) for one in stack]), random.permutation(truth)
        reported.append(combine(stack, shuffled, ACCURACY, "auto").score)
        luckiest.append(max(ACCURACY.score(shuffled, one) for one in stack))
    assert np.mean(reported) == pytest.approx(0.5, abs=0.025)
    assert np.mean(luckiest) > 0.55  # what reporting the winner's own score would have claimed


def test_votes_decide_and_probabilities_only_break_ties():
    outvoted = [[0.4, 0.35, 0.25], [0.4, 0.35, 0.25], [0, 1, 0]]
    tied = [[0.4, 0.3, 0.3], [0.3, 0.4, 0.3], [0.05, 0.05, 0.9]]
    stack = np.array([outvoted, tied]).transpose(1, 0, 2)
    assert majority(stack, np.zeros(2, int), ACCURACY).apply(stack).argmax(axis=1).tolist() == [0, 2]


def test_auto_does_not_let_weak_members_outvote_a_strong_one():
    combination = combine(*members([3.5, 1, 1]), ACCURACY, "auto")
    assert combination.rule.name != "majority"
    assert combination.score > combination.candidates["majority"] + 0.05


def test_auto_combines_members_that_err_apart():
    combination = combine(*members([2, 2, 2]), ACCURACY, "auto")
    assert combination.rule.name == "blend"
    assert combination.score > combination.candidates["single"] + 0.1


def test_a_named_combiner_holds():
    combination = combine(*members([3.5, 1, 1]), ACCURACY, "majority")
    assert (combination.rule.name, combination.score) == ("majority", combination.candidates["majority"])


def test_calibration_undoes_timidity():
    (calibrated,), truth = members([1], rows=20_000)
    assert best_power(sharpen(calibrated, 0.5), truth) == pytest.approx(2, abs=0.15)


@given(st.lists(st.floats(-3, 30), min_size=1, max_size=4), st.integers(4, 40), st.integers(2, 5))
def test_every_rule_gives_probabilities(skills, rows, classes):
    stack, truth = members(skills, rows, classes)
    for combiner in COMBINERS.values():
        combined = combiner(stack, truth, ACCURACY).apply(stack)
        assert combined.min() >= 0
        assert combined.sum(axis=1) == pytest.approx(1, abs=1e-4)
