import numpy as np
import pytest

from kagglebot.models.tables.encoding import TargetEncoder
from kagglebot.models.tables.features import for_trees
from kagglebot.models.tables.lessons import subjects_of
from kagglebot.task.metrics import METRICS
from kagglebot.task.table import Table
from kagglebot.task.target import Target

ROWS = 3000
RANDOM = np.random.default_rng(0)
CODES = RANDOM.integers(500, size=(2, ROWS + 500))


def flags(*columns):
    return [Target("y", ("y",), ("0", "1"), column.astype(int), METRICS["auc"]) for column in columns]


def lesson_of(truth, validation=0):
    table = Table(ROWS, ROWS + 500, categories=list(CODES))
    learned, predicted = np.split(np.arange(table.rows), [ROWS - validation])
    return subjects_of(flags(truth))[0].lesson(table, learned, predicted, np.arange(ROWS) % 8)


def test_a_row_never_sees_its_own_truth():
    truth = RANDOM.integers(2, size=ROWS)
    learned, _ = for_trees(lesson_of(truth), "pairs")
    assert max(abs(np.corrcoef(column, truth)[0, 1]) for column in learned.T if column.std()) < 0.08


def test_the_validation_truth_has_no_effect():
    truth = RANDOM.integers(2, size=ROWS)
    flipped = np.where(np.arange(ROWS) < ROWS - 600, truth, 1 - truth)
    for one, other in zip(*(for_trees(lesson_of(own, 600), "pairs") for own in (truth, flipped)), strict=True):
        assert (one == other).all()


def test_it_finds_the_column_that_matters():
    encoder = TargetEncoder(lesson_of(CODES[0, :ROWS] % 2))
    assert [encoder.strength(codes) for codes in CODES] == pytest.approx([1, 0], abs=0.05)
    (means,) = encoder.encode(CODES[0])
    assert np.corrcoef(means[ROWS:], CODES[0, ROWS:] % 2)[0, 1] > 0.9


def test_flags_are_learned_together_only_if_they_make_few_combinations():
    fault = RANDOM.integers(7, size=ROWS)
    (joint,) = subjects_of(flags(*(fault == one for one in range(6))))
    assert (joint.readout[joint.truth][:, 1::2] == (fault[:, None] == np.arange(6))).all()
    assert len(subjects_of(flags(*RANDOM.integers(2, size=(6, ROWS))))) == 6
