"""The tables that an image competition may leave out, made from its folders and its sample submission."""

import os
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from kagglebot.errors import InputError
from kagglebot.task.goal import Goal
from kagglebot.task.images.library import IMAGE_SUFFIXES, Library, role_of
from kagglebot.task.metrics import Needs
from kagglebot.task.reading import TableFile
from kagglebot.task.submission import Sample, as_number


class Listing(TableFile):
    def __init__(self, path: Path, rows: pd.DataFrame, reason: str) -> None:
        self.path, self.reason, self._rows = path, reason, rows
        self.is_parquet, self._delimiter = False, ","
        self._names = self.columns = list(rows.columns)

    def read(self, text: Collection[str] = (), likely_bytes: Collection[str] = ()) -> pd.DataFrame:
        return self._rows.set_axis(self.columns, axis=1)


def rows_to_predict(sample: Sample, path: Path, library: Library | None) -> Listing:
    """With a `library`, its test images take the place of the sample's, unless it has those."""
    ids = sample.ids
    if library and not all(map((tests := library.for_role("test")).matches, ids)):
        names = [Path(file.name) for file in tests.files if role_of(file.folder) == "test"]
        ids = tuple(name.name if ids[0].lower().endswith(IMAGE_SUFFIXES) else name.stem for name in names) or ids
    return Listing(path, pd.DataFrame({sample.header[0]: ids}), "there is none, so the sample lists the images")


def rows_to_learn(library: Library, sample: Sample, folder: Path) -> Listing:
    """Each image's class is its folder, or else starts its name, as in cat.12.jpg."""
    files = [file for file in library.files if role_of(file.folder) == "train"]
    tops = {_down_to_role(folder) for folder in {file.folder for file in files}}
    if len(others := sorted(tops)) > 1:
        raise InputError(
            f"Both {others[0]} and {others[1]} could hold the classes' folders. "
            "List one, with the test images' folder, as `images` in kagglebot.toml."
        )
    if not files:
        asked = {file for one in sample.ids for file in library.matches(one)}
        unlabelled = {file.folder for file in asked}
        files = [file for file in library.for_role("train").files if file.folder not in unlabelled]
    paths = [file.name.split("/") for file in files]
    depth = len(os.path.commonprefix(paths))  # noqa: RUF071 (of lists, so by whole folders)
    if paths and all(len(path) == depth + 1 and path[-1].count(".") == 2 for path in paths):
        labels, reason = [path[-1].partition(".")[0] for path in paths], "each image's name starts with its class"
    else:
        paths = [path for path in paths if len(path) > depth + 1]  # a stray picture among the folders has no class
        labels, reason = [path[depth] for path in paths], "its folders are the classes"
    if not 2 <= len(set(labels)) <= len(labels) / 2:
        raise InputError(
            f"{folder} has images, but neither a train file nor a folder for each class. "
            "If the train file has another name, set `train` in kagglebot.toml."
        )
    target = sample.header[1] if len(sample.header) == 2 else "the folder"
    rows = pd.DataFrame({sample.header[0]: ["/".join(path) for path in paths], target: labels})
    return Listing(folder.joinpath(*paths[0][:depth]), rows, reason)


def refuse_unknown_spelling(goal: Goal, sample: Sample) -> None:
    """Folders named cat and dog do not say which of them the submission calls 1."""
    target = goal.targets[0]
    numbered = all(as_number(label) is not None for label in target.classes)
    if target.metric.needs is not Needs.CHANCES and as_number(sample.example[0]) is not None and not numbered:
        raise InputError(
            f"The sample submission holds numbers, but the images' classes are words, such as {target.classes[0]!r}. "
            "Add a train.csv that gives each image's name and its label as the submission needs it."
        )


def _down_to_role(folder: str) -> str:
    parts = folder.split("/")
    return next(top for end in range(len(parts)) if role_of(top := "/".join(parts[: end + 1])))
