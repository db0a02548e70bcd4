"""From a folder of files to a Task. When in doubt it stops, because a wrong guess wastes a submission."""

from pathlib import Path

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.task import pixels
from kagglebot.task.files import find_sample, find_table
from kagglebot.task.labels import clean_labels, encode_classes
from kagglebot.task.metrics import find_metric
from kagglebot.task.reading import TableFile
from kagglebot.task.submission import Sample
from kagglebot.task.task import Task


def understand(folder: Path, metric_name: str | None) -> Task:
    metric = find_metric(metric_name)
    train_file, test_file = TableFile(find_table(folder, "train")), TableFile(find_table(folder, "test"))
    test_file.spell_as(train_file.columns)
    sample = Sample.read(find_sample(folder))
    target = _find_target(train_file, test_file, sample)
    id_column = _named(test_file, sample.header[0]) or _named(test_file, "id")
    features = pixels.pixel_columns([name for name in train_file.columns if name not in (target, id_column)])
    if absent := set(features).difference(test_file.columns):
        raise InputError(f"{test_file.path} lacks {len(absent)} of train's columns, such as {min(absent)!r}.")
    if absent := set(pixels.pixel_columns(test_file.columns)).difference(train_file.columns, [id_column]):
        raise InputError(f"{train_file.path} lacks {len(absent)} of test's columns, such as {min(absent)!r}.")

    train = train_file.read(text=[target], likely_bytes=features)
    test = test_file.read(text=[id_column] if id_column else [], likely_bytes=features)
    notes = []
    order = _test_order(test, id_column, sample)
    labels = clean_labels(train[target], sample.example[0])
    if unlabelled := len(train) - len(labels):
        notes.append(f"Left out {unlabelled} training rows that have no label.")
        train = train.loc[labels.index]
    geometry = pixels.find_geometry(train[features])
    if geometry is None:
        raise InputError(f"The columns of {train_file.path} are not the pixels of an image, which kagglebot needs.")
    train_images, test_images = pixels.to_images(train[features], test[features], geometry)
    truth, classes = encode_classes(labels)
    shape = f"{geometry.height}×{geometry.width} {'grey' if geometry.channels == 1 else 'colour'}"
    notes.append(f"{len(train):,} training and {len(test):,} test images, {shape}, {len(classes)} classes.")
    return Task(train_images, test_images, truth, classes, metric, sample, order, tuple(notes))


def _named(file: TableFile, name: str) -> str | None:
    return name if name in file.columns else next((one for one in file.columns if one.lower() == name.lower()), None)


def _find_target(train: TableFile, test: TableFile, sample: Sample) -> str:
    if len(sample.header) != 2:
        raise InputError(f"The sample submission has {len(sample.header) - 1} columns to predict; one label is needed.")
    if target := _named(train, sample.header[1]):
        return target
    train_only = [name for name in train.columns if name not in test.columns]
    if len(train_only) != 1:
        raise InputError(
            f"{train.path} has no column named {sample.header[1]!r}, which the sample submission asks for."
        )
    return train_only[0]


def _test_order(test: pd.DataFrame, id_column: str | None, sample: Sample) -> Array:
    if len(test) != len(sample.ids):
        raise InputError(f"The test file has {len(test)} rows, but the sample submission has {len(sample.ids)}.")
    if id_column:
        ids = pd.Index(test[id_column])
        if ids.is_unique and (order := ids.get_indexer(pd.Index(sample.ids))).min() >= 0:
            return order
        if id_column.lower() == sample.header[0].lower():
            raise InputError(f"Column {id_column!r} of the test file does not hold the sample submission's ids.")
    if all(one.isdecimal() for one in sample.ids):  # with no id in the test file, the ids count its rows
        numbers = [int(one) for one in sample.ids]
        if max(numbers) - (first := min(numbers)) == len(numbers) - 1:
            return np.array([number - first for number in numbers])
    return np.arange(len(test))
