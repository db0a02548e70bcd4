import numpy as np
import pytest
import torch

from kagglebot.models.networks.augment import Augment, Distortions
from kagglebot.models.networks.probe import probe
from kagglebot.models.networks.randomness import Randomness
from tests import samples


def dot_after(distortions, strength=1):
    """Where a dot 10 pixels right of a wide image's centre goes, as complex numbers."""
    images = torch.zeros(400, 1, 41, 61)
    images[:, 0, 19:22, 39:42] = 1
    moved = Augment(distortions, 41, 61, Randomness(0, "cpu"))(images, strength)[:, 0].numpy()
    places = (np.arange(61) - 30) + 1j * (np.arange(41) - 20)[:, None]
    return (moved * places).sum(axis=(1, 2)) / moved.sum(axis=(1, 2))


@pytest.mark.parametrize(("strength", "largest"), [(1, 20), (0.25, 5)])
def test_rotation_reaches_its_degrees_both_ways(strength, largest):
    dots = dot_after(Distortions(rotation=20), strength)
    assert np.angle(dots, deg=True).max() == pytest.approx(largest, abs=1)
    assert np.angle(dots, deg=True).min() == pytest.approx(-largest, abs=1)
    assert np.abs(dots) == pytest.approx(10, abs=0.8)


def test_shift_is_a_part_of_each_side():
    dots = dot_after(Distortions(shift=0.1)) - 10
    assert (np.abs(dots.real).max(), np.abs(dots.imag).max()) == pytest.approx((6.1, 4.1), abs=0.2)


def test_half_of_the_images_are_flipped():
    assert (dot_after(Distortions(flip_horizontal=True)).real < 0).mean() == pytest.approx(0.5, abs=0.07)


def probed(images, labels):
    return probe(samples.first_fold(images, labels)[0], 1)


def test_digits_are_turned_but_not_flipped():
    chosen = probed(*samples.digits(1500))
    assert min(chosen.rotation, chosen.shift) > 0
    assert (chosen.flip_horizontal, chosen.flip_vertical) == (False, False)


def test_images_that_face_either_way_are_flipped_that_way():
    images, labels = samples.digits(1500)
    images[::2] = images[::2, :, :, ::-1]
    chosen = probed(images, labels)
    assert (chosen.flip_horizontal, chosen.flip_vertical) == (True, False)


def test_classes_that_differ_by_angle_are_not_turned():
    random = np.random.default_rng(0)
    labels = random.integers(6, size=700)
    angles, (down, across) = np.radians(10 * labels)[:, None, None], np.mgrid[-14:14, -14:14] + 0.5
    lines = np.exp(-((down * np.cos(angles) - across * np.sin(angles)) ** 2) / 2)
    images = (200 * lines + random.uniform(0, 50, lines.shape)).astype(np.uint8)[:, None]
    assert probed(images, labels).rotation == 0
