"""Which file of a competition is which."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from kagglebot.errors import InputError
from kagglebot.task.findings import Hints
from kagglebot.task.reading import TableFile

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".csv.gz", ".tsv.gz", ".csv.zip", ".tsv.zip")
_NOT_UNPACKED = (".7z", ".rar", ".tar", ".tgz", ".tar.gz", ".tar.bz2")
_HANDLED = "kagglebot needs train and test rows, as tables or images, and a sample submission; not agents."


class MissingFileError(InputError):
    pass


def find_sample(folder: Path, hints: Hints) -> Path:
    return _find(folder, "sample", hints.sample, "samplesubmission", _is_sample)


def find_table(folder: Path, role: str, hints: Hints) -> Path:
    """The train or test file."""
    if role == "train" and hints.train is None and not any("train" in _stem(path) for path in _tables(folder, "*")):
        with suppress(MissingFileError):
            return _find(folder, role, None, "labels", "labels".__eq__)
    return _find(folder, role, getattr(hints, role), role, lambda stem: role in stem and not _is_sample(stem))


def unused_tables(folder: Path) -> list[str]:
    """Of a competition that has neither a train nor a test file."""
    return [path.name for path in _tables(folder, "*") if not _is_sample(_stem(path)) and _stem(path) != "solution"]


def refuse_joins(train: TableFile, test: TableFile) -> None:
    """Training on one of several tables would give a poor submission that looks like a proper one."""
    for path in _tables(train.path.parent, "*"):
        stem = _stem(path)
        if path in (train.path, test.path) or _is_sample(stem) or stem == "solution":
            continue
        columns: set[str] = set()
        with suppress(InputError):
            columns = set(TableFile(path).columns)
        shared, new = columns & set(train.columns), columns - set(train.columns) - set(test.columns)
        if shared and new and len(shared) <= max(2, len(train.columns) / 2):
            raise InputError(
                f"{path.name} seems meant to be joined to {train.path.name} by {min(shared)!r}, which kagglebot cannot "
                f'do. To ignore the other files, put train = "{train.path.name}" in kagglebot.toml.'
            )


def find_extra(train: TableFile, test: TableFile, id_column: str | None) -> list[Path]:
    """The other tables that have all of train's columns, unless their name says that they hold test's answers."""
    own, others = (_stem(train.path), _stem(test.path)), {}
    for path in _having(_tables(train.path.parent, "*"), [name for name in train.columns if name != id_column]):
        if _stem(path) not in own and not re.search("test|solution|answer|sample|submission", _stem(path)):
            others[_stem(path)] = path  # one of train_extra.csv and train_extra.csv.zip
    return list(others.values())


def tables_with(folder: Path, names: Sequence[str]) -> list[Path]:
    """A data set's tables that have these columns."""
    if not (found := list(_having(_tables(folder, "**/*"), names))):
        raise InputError(f"`extra_data`: no table in {folder} has the column {names[0]!r}.")
    return found


def _having(paths: Iterator[Path], names: Sequence[str]) -> Iterator[Path]:
    for path in paths:
        with suppress(InputError):
            if _stem(path) != "solution" and {*map(str.lower, names)} <= {*map(str.lower, TableFile(path).columns)}:
                yield path


def _is_sample(stem: str) -> bool:
    return "submission" in stem or stem == "sample"


def _stem(path: Path) -> str:
    return "".join(filter(str.isalnum, path.name.split(".")[0].lower()))


def _tables(folder: Path, pattern: str) -> Iterator[Path]:
    return (
        path for path in sorted(folder.glob(pattern)) if path.name.lower().endswith(TABLE_SUFFIXES) and path.is_file()
    )


def _find(folder: Path, role: str, given: str | None, usual_stem: str, could_be: Callable[[str], bool]) -> Path:
    if given is not None:
        if not (folder / given).is_file():
            raise InputError(f"kagglebot.toml names {given!r} as `{role}`, but {folder} has no such file.")
        return folder / given
    for pattern in ("*", "*/*"):  # some downloads hold one folder with everything in it
        likely = [path for path in _tables(folder, pattern) if could_be(_stem(path))]
        likely = [path for path in likely if _stem(path) == usual_stem] or likely
        likely = [path for path in likely if path.with_suffix("") not in likely]  # train.csv.zip beside train.csv
        if len(likely) > 1:
            names = ", ".join(path.relative_to(folder).as_posix() for path in likely)
            raise InputError(f"The {role} file could be any of {names}. Name it as `{role}` in kagglebot.toml.")
        if likely:
            return likely[0]
    if packed := [path.name for path in sorted(folder.glob("*")) if path.name.endswith(_NOT_UNPACKED)]:
        raise MissingFileError(
            f"{folder} has no {role} file. Unpack {', '.join(packed)} there: kagglebot opens only zips."
        )
    raise MissingFileError(
        f"{folder} has no {role} file. If it has another name, set `{role}` in kagglebot.toml. {_HANDLED}"
    )
