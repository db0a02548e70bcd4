import numpy as np
import pytest

from kagglebot.training.folds import image_fold
from tests import samples


@pytest.mark.parametrize(("rows", "count"), [(500, 5), (5000, 10)])
def test_folds_spread_the_classes_and_any_first_two_learn_every_row(rows, count):
    task = samples.task_of(np.arange(rows + 100), samples.digits(rows + 100)[1])
    folds = task.split.folds
    for label in range(10):
        assert np.ptp(np.bincount(folds[task.targets[0].truth == label], minlength=count)) <= 1
    pair = [image_fold(task, fold) for fold in (0, 1)]
    assert all(not set(data.features[:]) & set(data.validation[:]) for data in pair)
    assert set().union(*(data.features[~data.spare] for data in pair)) == set(range(rows))
