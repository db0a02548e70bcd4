"""Scoring a submission against a local solution.csv. Nothing else reads that file."""

from pathlib import Path

import numpy as np

from kagglebot.errors import InputError
from kagglebot.task.metrics import ACCURACY
from kagglebot.task.reading import TableFile
from kagglebot.task.submission import parse


def grade(content: bytes, solution: Path) -> float:
    (id_column, target, *_), rows = parse(content, "The submission")
    file = TableFile(solution)
    answers = file.read(text=file.columns).rename(columns=str.lower)
    if not {id_column.lower(), target.lower()} <= set(answers):
        raise InputError(f"{solution} needs the sample submission's columns, {id_column!r} and {target!r}.")
    given = {row[0]: row[1].strip() for row in rows}
    ids = answers[id_column.lower()]
    if sorted(ids) != sorted(given):
        raise InputError(f"{solution} does not have the sample submission's ids.")
    return ACCURACY.compare(answers[target.lower()].to_numpy(object), np.array([given[one] for one in ids], object))
