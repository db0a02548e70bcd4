"""From a folder of files to a Task. When in doubt it stops, because a wrong guess wastes a submission."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from kagglebot.errors import InputError
from kagglebot.task import pixels, roles
from kagglebot.task.files import find_extra, find_sample, find_table, refuse_joins, tables_with
from kagglebot.task.findings import GIVEN, Finding, Hints, listed
from kagglebot.task.goal import Goal, read_goal
from kagglebot.task.reading import TableFile
from kagglebot.task.row_files import FileRows
from kagglebot.task.splits import Split, split_as_given, split_images
from kagglebot.task.submission import Sample
from kagglebot.task.table import Table
from kagglebot.task.task import Images, Task
from kagglebot.task.understand_table import TableReader


def understand(folder: Path, metric_name: str | None, hints: Hints | None = None) -> Task:
    """`metric_name` is the host's; None if the host has no metric."""
    hints = hints or Hints()
    train_file, test_file = (TableFile(find_table(folder, role, hints)) for role in ("train", "test"))
    sample_path = find_sample(folder, hints)
    sample = Sample.read(sample_path)
    test_file.spell_as(train_file.columns)
    if hints.train is None and hints.test is None:
        refuse_joins(train_file, test_file)
    targets, why_targets = roles.find_targets(train_file, test_file, sample, hints)
    id_column = roles.find_id(test_file, sample)
    names = [name for name in train_file.columns if name not in (*targets, id_column)]
    pixel_names = [] if hints.rows == "table" else pixels.pixel_columns(names, insist=hints.rows == "images")

    ids = [id_column] if id_column else []
    train = train_file.read(
        text=[*targets, *(name for name in ids if name in train_file.columns)], likely_bytes=pixel_names
    )
    test = test_file.read(text=ids, likely_bytes=[name for name in pixel_names if name in test_file.columns])
    order = roles.order_of_test_rows(test, id_column, sample)
    goal = read_goal(train[targets], sample, metric_name, hints, train_file.is_comma_separated)
    train_rows, test_rows = (
        FileRows(role, len(own), id_column or sample.header[0], own.get(id_column), used)
        for role, own, used in (
            ("train", train, train.index.get_indexer(pd.Index(goal.rows))),
            ("test", test, np.arange(len(test))),
        )
    )
    if len(goal.rows) < len(train):
        train = train.loc[goal.rows]

    findings = [
        Finding(f"{role} file", path.relative_to(folder).as_posix(), GIVEN if getattr(hints, role) else "its name")
        for role, path in (("train", train_file.path), ("test", test_file.path), ("sample", sample_path))
    ]
    why_id = "the sample submission starts with it" if id_column else "test has no such column, so rows go in order"
    findings += [Finding("id", id_column or sample.header[0], why_id)]
    findings += [Finding("target", listed(targets), why_targets, notable=True), *goal.findings]
    features: Images | Table | None = _as_images(train, test, pixel_names, goal, hints, findings)
    split, learned = _given_split(hints, train_rows), goal.targets
    if features:
        if hints.weight or hints.extra_data:
            raise InputError("`weight` and `extra_data` work with tables, but these rows are images.")
        split = split or split_images(goal.targets[0].truth)
    else:
        reader = TableReader(
            train, test, train_rows, test_rows, targets, id_column, train_file.is_comma_separated, hints, findings
        )
        features, split, learned = reader.read(
            learned, split, _extra_files(hints, train_file, test_file, targets, id_column)
        )
    learned = tuple(replace(one, by_time=split.by_time, groups=split.groups) for one in learned)
    return Task(features, learned, split, sample, order, train_rows, test_rows, (*findings, split.finding))


def _as_images(
    train: pd.DataFrame, test: pd.DataFrame, names: list[str], goal: Goal, hints: Hints, findings: list[Finding]
) -> Images | None:
    geometry = None
    if names and len(goal.targets) == 1 and goal.targets[0].classifies:
        for role, own, other in (("test", test, names), ("train", train, pixels.pixel_columns(list(test.columns)))):
            if (absent := set(other).difference(own.columns)) and pixels.named_as_pixels(other):
                raise InputError(f"The {role} file lacks {len(absent)} pixel columns, such as {min(absent)!r}.")
        if set(names) <= set(test.columns):
            geometry = pixels.find_geometry(train[names], insist=hints.rows == "images")
    if geometry is None:
        if hints.rows == "images":
            raise InputError('`rows` is "images", but the columns are not the pixels of an image with one class.')
        return None
    shape = f"{geometry.height}×{geometry.width} {'grey' if geometry.channels == 1 else 'colour'}"
    conclusion = f"{len(train):,} training and {len(test):,} test images, {shape}"
    findings.append(Finding("rows", conclusion, "neighbouring columns are alike as pixels are", notable=True))
    return Images(*pixels.to_images(train[names], test[names], geometry))


def _given_split(hints: Hints, rows: FileRows) -> Split | None:
    if hints.folds is None:
        return None
    if not (hints.root / hints.folds).is_file():
        raise InputError(f"`folds` is {hints.folds!r}, but there is no such file.")
    numbers = rows.read(hints.root / hints.folds, only=("fold", "kfold"))
    if numbers.shape[1] != 1:
        raise InputError(f"{hints.folds} needs one column of folds. Name it `fold`.")
    return split_as_given(numbers.to_numpy()[:, 0], hints.folds)


def _extra_files(
    hints: Hints, train: TableFile, test: TableFile, targets: list[str], id_column: str | None
) -> list[Path]:
    if hints.extra_data is None:
        return [] if hints.train or hints.test else find_extra(train, test, id_column)
    places = [hints.root / one for one in hints.extra_data]
    return [path for place in places for path in (tables_with(place, targets) if place.is_dir() else [place])]
