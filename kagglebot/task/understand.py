"""From a folder of files to a Task. When in doubt it stops, because a wrong guess wastes a submission."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from kagglebot.errors import InputError
from kagglebot.task import pixels, roles
from kagglebot.task.columns import Column, Kind, read_column
from kagglebot.task.files import find_sample, find_table, refuse_joins
from kagglebot.task.findings import GIVEN, Finding, Hints
from kagglebot.task.goal import Goal, read_goal
from kagglebot.task.metrics import Needs
from kagglebot.task.reading import TableFile
from kagglebot.task.splits import Split, split_images, split_table
from kagglebot.task.submission import Sample
from kagglebot.task.table import Table, build_table
from kagglebot.task.task import Images, Task

_UNUSED = {
    Kind.CONSTANT: "every training row has the same value",
    Kind.ROW_NUMBER: "it counts the rows",
    Kind.FILE: "kagglebot does not open files that a table names",
}
_WHY_KIND = {
    Kind.NUMBER: "their cells are numbers; values that repeat are also tried as categories",
    Kind.DATE: "their cells are dates, from which calendar parts are taken",
    Kind.CATEGORY: "their cells are short strings",
    Kind.TEXT: "their cells average five words or more",
}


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
    if len(goal.rows) < len(train):
        train = train.loc[goal.rows]

    findings = [
        Finding(f"{role} file", path.relative_to(folder).as_posix(), GIVEN if getattr(hints, role) else "its name")
        for role, path in (("train", train_file.path), ("test", test_file.path), ("sample", sample_path))
    ]
    why_id = "the sample submission starts with it" if id_column else "test has no such column, so rows go in order"
    findings += [Finding("id", id_column or sample.header[0], why_id)]
    findings += [Finding("target", _listed(targets), why_targets, notable=True), *goal.findings]
    features: Images | Table | None = _as_images(train, test, pixel_names, goal, hints, findings)
    if features:
        split = split_images(goal.targets[0].truth)
    else:
        features, split = _as_table(train, test, names, id_column, goal, hints, findings, train_file.is_comma_separated)
    learned = goal.targets
    if split.by_time and learned[0].metric.needs is Needs.NUMBER:
        # A period's level is one observation, however many rows it has. A shift fitted to it would flatter the score.
        learned = tuple(replace(one, metric=replace(one.metric, tuned=False)) for one in learned)
    return Task(features, learned, split, sample, order, (*findings, split.finding))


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


def _as_table(
    train: pd.DataFrame,
    test: pd.DataFrame,
    names: list[str],
    id_column: str | None,
    goal: Goal,
    hints: Hints,
    findings: list[Finding],
    comma_separated: bool,
) -> tuple[Table, Split]:
    rows = len(train)
    findings.append(Finding("rows", f"{rows:,} training and {len(test):,} test rows", "a table", notable=True))
    if train_only := [name for name in names if name not in test.columns or _is_empty(test[name])]:
        findings.append(Finding("not features", _listed(train_only), "test has no values for them", notable=True))
    if test_only := [name for name in test.columns if name not in train and name != id_column]:
        findings.append(Finding("not features", _listed(test_only), "train lacks them", notable=True))
    shared = [name for name in names if name not in train_only]
    # Popping frees each column as it is converted.
    columns = [read_column(train.pop(name), test.pop(name), comma_separated) for name in shared]
    ids = read_column(train[id_column], test[id_column]) if id_column and id_column in train else None
    if ids and ids.kind is Kind.DATE:
        columns.append(ids)
    group = None
    if hints.group:
        known = {column.name: column for column in columns} | ({ids.name: ids} if ids else {})
        if hints.group not in known and hints.group not in train:
            raise InputError(f"`group` is {hints.group!r}, but the train file has no such column.")
        group = known.get(hints.group) or read_column(train[hints.group], train[hints.group][:0])
    findings += _describe(columns)
    if any(column.kind is Kind.FILE for column in [*columns, *filter(None, [ids])]) and hints.rows != "table":
        raise InputError(
            "The rows name files, such as images, which kagglebot does not open. "
            'To train on the other columns alone, put rows = "table" in kagglebot.toml.'
        )
    columns = sorted((column for column in columns if column.kind not in _UNUSED), key=lambda column: column.name)
    split = split_table(columns, ids, goal.targets, group)
    table = build_table(columns, ids, rows, split.by_time) if columns else None
    if table is None or not table.cells:
        raise InputError("Train and test share no column that could be learned from.")
    return table, split


def _is_empty(cells: "pd.Series[str]") -> bool:
    return bool(cells.isna().all() or (cells.dtype.kind not in "iufbM" and (cells == "").all()))


def _describe(columns: Sequence[Column]) -> list[Finding]:
    findings = []
    for kind in Kind:
        if names := [column.name for column in columns if column.kind is kind]:
            topic, reason = ("not features", _UNUSED[kind]) if kind in _UNUSED else (str(kind), _WHY_KIND[kind])
            findings.append(Finding(topic, _listed(names), reason))
    return findings + [
        Finding("gaps", f"{column.strays} cells of {column.name!r}", f"they are not {column.kind}", notable=True)
        for column in columns
        if column.strays
    ]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")
