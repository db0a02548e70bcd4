"""What holds for every image model."""

import numpy as np
import pytest

from kagglebot.models.base import Context
from kagglebot.models.catalog import load_model
from tests import samples


def small(name, size):
    kind = load_model(name, "images")
    return kind(**{kind.size_field: size}, **({"pretrain_steps": 30} if name == "stacked-cnn" else {}))


@pytest.mark.parametrize("name", samples.from_scratch("images"))
def test_it_learns_digits(name):
    data, truth = samples.first_fold(*samples.digits(1100))
    fit = small(name, 8).adapted(data, "cpu").fit(data, Context())
    assert (fit.validation.argmax(axis=1) == truth).mean() > 0.75


@pytest.mark.parametrize("shape", [(1, 6, 6), (3, 32, 32), (1, 9, 50), (4, 25, 21), (1, 96, 96)], ids=str)
@pytest.mark.parametrize("name", samples.from_scratch("images"))
def test_it_takes_any_image_and_repeats_itself_by_seed(name, shape):
    images = np.random.default_rng(0).integers(256, size=(131, *shape), dtype=np.uint8)
    data, _ = samples.first_fold(images, np.arange(131) % 3)
    model = small(name, 2).adapted(data, "cpu")
    first, again, other = (model.fit(data, Context(seed=seed)).test for seed in (0, 0, 1))
    assert first.shape == (100, 3)
    assert first.sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert (first == again).all()
    assert (first != other).any()


def test_the_forest_binarises_ink_but_not_photographs():
    images, labels = samples.digits(200)
    settled = [small("rf", 2).adapted(samples.first_fold(x, labels)[0], "cpu") for x in (images, images // 2 + 40)]
    assert [forest.binarise for forest in settled] == [True, False]
