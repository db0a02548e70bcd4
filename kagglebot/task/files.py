"""Which file of a competition is which."""

from collections.abc import Callable
from pathlib import Path

from kagglebot.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".csv.gz", ".tsv.gz", ".csv.zip", ".tsv.zip")


def find_sample(folder: Path) -> Path:
    return _find(folder, "samplesubmission", _is_sample, "sample_submission.csv")


def find_table(folder: Path, role: str) -> Path:
    """The train or test file."""
    return _find(folder, role, lambda stem: role in stem and not _is_sample(stem), f"{role}.csv")


def _is_sample(stem: str) -> bool:
    return "submission" in stem or stem == "sample"


def _stem(path: Path) -> str:
    return "".join(filter(str.isalnum, path.name.split(".")[0].lower()))


def _find(folder: Path, usual_stem: str, could_be: Callable[[str], bool], usual_name: str) -> Path:
    for pattern in ("*", "*/*"):  # some downloads hold one folder with everything in it
        tables = [path for path in sorted(folder.glob(pattern)) if path.name.lower().endswith(TABLE_SUFFIXES)]
        likely = [path for path in tables if could_be(_stem(path)) and path.is_file()]
        likely = [path for path in likely if _stem(path) == usual_stem] or likely
        likely = [path for path in likely if path.with_suffix("") not in likely]  # train.csv.zip beside train.csv
        if len(likely) > 1:
            names = ", ".join(path.relative_to(folder).as_posix() for path in likely)
            raise InputError(f"Several files in {folder} could be {usual_name}: {names}. Keep only one of them there.")
        if likely:
            return likely[0]
    raise InputError(f"{folder} has no {usual_name}. It needs a train file, a test file and a sample submission.")
