import numpy as np

from kagglebot.ensemble.scorecard import Scorecard
from kagglebot.task.metrics import METRICS
from kagglebot.task.target import Target

ROWS = np.arange(2000)
TRUTH = np.random.default_rng(0).normal(size=2000)
NUMBER = [Target("y", ("y",), (), TRUTH, METRICS["rmse"])]
LABEL = [Target("y", ("y",), ("0", "1"), np.zeros(2000, int), METRICS["accuracy"])]


def noise(seed, size=1.0):
    return np.random.default_rng(seed).normal(0, size, 2000)


def numbers(errors, rows=ROWS):
    return Scorecard.unpack(Scorecard(rows, [(TRUTH + errors)[rows]], np.zeros(0)).pack())


def test_pairing_sees_a_gain_far_below_the_scores_own_noise():
    assert numbers(0.998 * noise(1)).beats(numbers(noise(1)), NUMBER)
    assert not numbers(noise(1)).beats(numbers(0.998 * noise(1)), NUMBER)
    assert not numbers(noise(1)).beats(numbers(noise(1)), NUMBER)


def test_equally_good_runs_seldom_beat_each_other():
    cards = [numbers(noise(1) + noise(seed, 0.2)) for seed in range(2, 42)]
    assert sum(one.beats(other, NUMBER) for one, other in zip(cards[::2], cards[1::2], strict=True)) <= 2


def test_only_rows_that_both_have_count():
    errors = np.where(ROWS < 1000, 0, noise(1))
    assert not numbers(errors).beats(numbers(noise(1), ROWS[:999:-1]), NUMBER)


def test_log_loss_breaks_a_tie_in_accuracy_and_nothing_more():
    def card(wrong, loss):
        return Scorecard(ROWS, [(wrong > ROWS).astype(int)], loss + np.abs(noise(wrong, 0.1)))

    assert card(101, 0.2).beats(card(100, 0.3), LABEL)
    assert not card(99, 0.3).beats(card(100, 0.2), LABEL)
    assert not card(150, 0.2).beats(card(100, 0.3), LABEL)
    assert card(100, 0.3).beats(card(150, 0.2), LABEL)
