import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter

from kagglebot.errors import InputError
from kagglebot.task.images.pixels import Geometry, find_geometry, pixel_columns, to_images
from tests import samples


def photographs(channels, height, width):
    """Smooth scenes whose channels share their shapes, as a photograph's do."""
    random = np.random.default_rng(0)
    light, colour = (
        gaussian_filter(random.normal(size=(200, n, height, width)), (0, 0, 1.5, 1.5)) for n in (1, channels)
    )
    return (128 + 180 * light + 50 * colour + random.normal(0, 15, (200, channels, 1, 1))).clip(0, 255).astype(np.uint8)


def frame(images, prefix="c"):
    return pd.DataFrame(images.reshape(len(images), -1)).add_prefix(prefix)


@pytest.mark.parametrize(
    "geometry",
    [
        Geometry(1, 8, 8),
        Geometry(1, 48, 48),
        Geometry(1, 16, 36),
        Geometry(1, 40, 12),
        Geometry(3, 32, 32),
        Geometry(3, 32, 32, interleaved=True),
        Geometry(3, 12, 16, interleaved=True),
        Geometry(3, 20, 15),
    ],
    ids=str,
)
def test_size_colour_and_order_come_from_the_values(geometry):
    images = photographs(geometry.channels, geometry.height, geometry.width)
    table = frame(images.transpose(0, 2, 3, 1) if geometry.interleaved else images)
    assert find_geometry(table) == geometry
    assert (to_images(table, table, geometry)[1] == images).all()


@pytest.mark.parametrize("crop", [np.s_[:], np.s_[:, :, 2:26, 4:24], np.s_[:, :, ::2, ::2], np.s_[:, :, 2::3, 2::3]])
@pytest.mark.parametrize("channels", [1, 3])
def test_ink_on_a_blank_page(crop, channels):
    images = samples.digits(300)[0][crop].repeat(channels, axis=1).transpose(0, 2, 3, 1)
    assert find_geometry(frame(images)) == Geometry(channels, *images.shape[1:3], interleaved=channels > 1)


def test_a_table_is_not_taken_for_an_image():
    assert find_geometry(frame(np.random.default_rng(0).normal(size=(300, 100)))) is None


def test_columns_sorted_as_text_are_put_back():
    names = [f"pixel{number}" for number in range(1, 50)]
    assert pixel_columns(["id", *sorted(names)]) == names


@pytest.mark.parametrize("rescale", [lambda x: x / 255, lambda x: x / 127.5 - 1, lambda x: x * 257.0])
def test_any_scale_gives_the_same_bytes(rescale):
    images, _ = samples.digits(50)
    table = frame(rescale(images))
    assert (to_images(table, table, Geometry(1, 28, 28))[0] == images).all()


def test_an_empty_pixel_or_a_second_scale_is_refused():
    table = frame(samples.digits(50)[0]).astype(float)
    with pytest.raises(InputError, match="one scale"):
        to_images(table, table / 255, Geometry(1, 28, 28))
    table.loc[4, "c9"] = np.nan
    with pytest.raises(InputError, match="row 5 of the train file, 'c9' is empty"):
        to_images(table, table, Geometry(1, 28, 28))
