"""Small competitions for tests, made from the practice digits."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import kagglebot
from kagglebot.models.catalog import load_model, models_for
from kagglebot.models.pretrained.base import Pretrained
from kagglebot.pictures import Stock
from kagglebot.task.metrics import METRICS
from kagglebot.task.row_files import FileRows
from kagglebot.task.splits import split_images
from kagglebot.task.submission import Sample
from kagglebot.task.target import Target
from kagglebot.task.task import Images, Task
from kagglebot.training.folds import image_fold

QUICK_RECIPE = """
[[members]]
model = "mlp"
params = { epochs = 4, hidden = 64, augment = false }

[[members]]
model = "rf"
params = { trees = 8 }
"""


def from_scratch(kind):
    return [name for name in models_for(kind) if not issubclass(load_model(name, kind), Pretrained)]


@cache
def _packed():
    with np.load(Path(kagglebot.__file__).parent / "hosts" / "practice_digits.npz") as packed:
        return packed["pixels"].reshape(-1, 1, 28, 28), packed["labels"].astype(np.int64)


def digits(count):
    return tuple(array[:count].copy() for array in _packed())


def task_of(images, labels, test_rows=100):
    sample = Sample(("ImageId", "Label"), tuple(map(str, range(1, test_rows + 1))), ("0",))
    classes = tuple(map(str, range(labels.max() + 1)))
    target = Target("label", ("Label",), classes, labels[:-test_rows], METRICS["accuracy"])
    features = Images(Stock(images[:-test_rows]).whole(), Stock(images[-test_rows:]).whole())
    files = [
        FileRows(role, count, "ImageId", None, np.arange(count))
        for role, count in (("train", len(target.truth)), ("test", test_rows))
    ]
    return Task(features, (target,), split_images(target.truth), sample, np.arange(test_rows), *files)


def first_fold(images, labels):
    """A job's data, and the truth of its validation rows."""
    task = task_of(images, labels)
    return image_fold(task, 0), task.targets[0].truth[task.split.folds == 0]


def tables(images, labels, test_rows=60):
    """A competition's files by name, in Digit Recognizer's layout."""
    pixels = pd.DataFrame(images.reshape(len(images), -1)).add_prefix("pixel")
    solution = pd.DataFrame({"ImageId": range(1, test_rows + 1), "Label": labels[-test_rows:]})
    return {
        "train.csv": pd.concat([pd.Series(labels, name="label"), pixels], axis=1)[:-test_rows],
        "test.csv": pixels[-test_rows:].reset_index(drop=True),
        "sample_submission.csv": solution.assign(Label=labels[0]),
        "solution.csv": solution,
    }


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in files.items():
        table.to_csv(folder / name, index=False)
    return folder
