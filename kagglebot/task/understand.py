"""From a folder of files to a Task. When in doubt it stops, because a wrong guess wastes a submission."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from kagglebot.errors import InputError
from kagglebot.pictures import Stock
from kagglebot.task import roles
from kagglebot.task.columns import read_column
from kagglebot.task.files import (
    MissingFileError,
    find_extra,
    find_sample,
    find_table,
    refuse_joins,
    tables_with,
    unused_tables,
)
from kagglebot.task.findings import GIVEN, Finding, Hints, listed
from kagglebot.task.goal import Goal, read_goal
from kagglebot.task.images import pixels
from kagglebot.task.images.decoding import Decoder
from kagglebot.task.images.from_files import NamedImages
from kagglebot.task.images.library import Library
from kagglebot.task.images.listings import Listing, refuse_unknown_spelling, rows_to_learn, rows_to_predict
from kagglebot.task.labels import MIN_ROWS
from kagglebot.task.reading import TableFile
from kagglebot.task.row_files import FileRows
from kagglebot.task.splits import Split, split_as_given, split_by_group, split_by_unshared, split_images
from kagglebot.task.submission import Sample
from kagglebot.task.table import Table
from kagglebot.task.task import Images, Task
from kagglebot.task.understand_table import TableReader


def understand(
    folder: Path, metric_name: str | None, hints: Hints | None = None, decoder: Decoder | None = None
) -> Task:
    """`metric_name` is the host's; None if the host has no metric."""
    hints = hints or Hints()
    library = Library([]) if hints.rows == "table" else Library.under(folder, hints.images)
    train_file, test_file, sample, findings = _find_files(folder, hints, library)
    targets, why_targets = roles.find_targets(train_file, test_file, sample, hints)
    id_column = roles.find_id(test_file, sample)
    id_name = id_column or sample.header[0]
    why_id = "the sample submission starts with it" if id_column else "test has no such column, so rows go in order"
    findings += [Finding("id", id_name, why_id), Finding("target", listed(targets), why_targets, notable=True)]

    names = [name for name in train_file.columns if name not in (*targets, id_column)]
    pixel_names = [] if hints.rows == "table" else pixels.pixel_columns(names, insist=hints.rows == "images")
    ids = [id_column] if id_column else []
    train = train_file.read(
        text=[*targets, *(name for name in ids if name in train_file.columns)], likely_bytes=pixel_names
    )
    test = test_file.read(text=ids, likely_bytes=[name for name in pixel_names if name in test_file.columns])
    if hints.any_test_rows:
        sample = roles.sample_for(test, id_column, sample)
    order = roles.order_of_test_rows(test, id_column, sample)

    features: Images | Table | None = None
    labelled, of_rows = train[targets], list[Finding]()
    named = NamedImages.find(library, (train, test), id_name, targets) if library.files and not pixel_names else None
    if named and (named.are_the_rows or hints.rows == "images"):
        features, readable = named.read(decoder or Decoder(), hints, of_rows)
        labelled = labelled[readable]
    elif isinstance(train_file, Listing) or isinstance(test_file, Listing):
        raise InputError(
            f"{folder} has no test table, and its images, such as {library.files[0].name}, are not named by both "
            f"the train file and the sample's ids, such as {sample.ids[0]!r}."
        )
    elif hints.train is None and hints.test is None:
        refuse_joins(train_file, test_file)
    goal = read_goal(labelled, sample, metric_name, hints, train_file.is_comma_separated)
    findings += goal.findings + of_rows
    if isinstance(train_file, Listing):
        refuse_unknown_spelling(goal, sample)
        if unused := unused_tables(folder) if isinstance(test_file, Listing) else []:
            reason = "if it groups the images, as by a patient, set `train` and `group`, or validation will flatter"
            findings.append(Finding("not used", listed(unused), reason, notable=True))
    train_rows, test_rows = (
        FileRows(role, len(own), id_name, own.get(id_column), used)
        for role, own, used in (
            ("train", train, train.index.get_indexer(pd.Index(goal.rows))),
            ("test", test, np.arange(len(test))),
        )
    )
    if len(goal.rows) < len(train):
        train = train.loc[goal.rows]

    split, learned = _given_split(hints, train_rows), goal.targets
    if isinstance(features, Images):
        features = replace(features, train=features.train.at(train_rows.used))
        findings.append(_describe(features, "they name image files"))
    elif features := _from_pixels(train, test, pixel_names, goal, hints):
        findings.append(_describe(features, "neighbouring columns are alike as pixels are"))
    if features:
        split = _image_split(split, train, test, named.others if named else [], goal, hints)
    else:
        reader = TableReader(
            train, test, train_rows, test_rows, targets, id_column, train_file.is_comma_separated, hints, findings
        )
        features, split, learned = reader.read(
            learned, split, _extra_files(hints, train_file, test_file, targets, id_column)
        )
    learned = tuple(replace(one, by_time=split.by_time, groups=split.groups) for one in learned)
    return Task(features, learned, split, sample, order, train_rows, test_rows, (*findings, split.finding))


def _find_files(folder: Path, hints: Hints, library: Library) -> tuple[TableFile, TableFile, Sample, list[Finding]]:
    files: dict[str, TableFile] = {}
    for role in ("train", "test"):
        try:
            files[role] = TableFile(find_table(folder, role, hints))
        except MissingFileError:
            if len(library.files) < MIN_ROWS:
                raise
    sample = Sample.read(sample_path := find_sample(folder, hints))
    train, test = (
        files.get("train") or rows_to_learn(library, sample, folder),
        files.get("test") or rows_to_predict(sample, sample_path, library if hints.any_test_rows else None),
    )
    test.spell_as(train.columns)
    findings = [
        Finding(f"{role} file", path.relative_to(folder).as_posix(), GIVEN if getattr(hints, role) else reason)
        for role, path, reason in (
            ("train", train.path, train.reason),
            ("test", test.path, test.reason),
            ("sample", sample_path, TableFile.reason),
        )
    ]
    return train, test, sample, findings


def _from_pixels(train: pd.DataFrame, test: pd.DataFrame, names: list[str], goal: Goal, hints: Hints) -> Images | None:
    geometry = None
    if names and len(goal.targets) == 1 and goal.targets[0].classifies:
        for role, own, other in (("test", test, names), ("train", train, pixels.pixel_columns(list(test.columns)))):
            if (absent := set(other).difference(own.columns)) and pixels.named_as_pixels(other):
                raise InputError(f"The {role} file lacks {len(absent)} pixel columns, such as {min(absent)!r}.")
        if set(names) <= set(test.columns):
            geometry = pixels.find_geometry(train[names], insist=hints.rows == "images")
    if geometry is None:
        if hints.rows == "images":
            raise InputError(
                '`rows` is "images", but the columns neither name image files nor are pixels with one class.'
            )
        return None
    learned, asked = pixels.to_images(train[names], test[names], geometry)
    return Images(Stock(learned).whole(), Stock(asked).whole())


def _describe(images: Images, reason: str) -> Finding:
    rows, channels, height, width = images.train.shape
    shape = f"{height}×{width} {'grey' if channels == 1 else 'colour'}"
    return Finding("rows", f"{rows:,} training and {len(images.test):,} test images, {shape}", reason, notable=True)


def _image_split(
    given: Split | None, train: pd.DataFrame, test: pd.DataFrame, others: list[str], goal: Goal, hints: Hints
) -> Split:
    if hints.weight or hints.extra_data:
        raise InputError("`weight` and `extra_data` work with tables, but these rows are images.")
    if given or not hints.group:
        columns = [read_column(train[name], test[name]) for name in others]
        return given or split_by_unshared(columns, len(train)) or split_images(goal.targets[0].truth)
    if hints.group not in train:
        raise InputError(f"`group` is {hints.group!r}, but the train file has no such column.")
    return split_by_group(read_column(train[hints.group], train[hints.group][:0]), len(train))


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
