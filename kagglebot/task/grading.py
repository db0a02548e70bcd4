"""Scoring a submission against a local solution.csv. Nothing else reads that file."""

from pathlib import Path

import numpy as np
import pandas as pd

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.task.metrics import Needs
from kagglebot.task.reading import TableFile
from kagglebot.task.submission import parse
from kagglebot.task.target import Target
from kagglebot.task.task import Task


def grade(content: bytes, solution: Path, task: Task) -> float:
    pairs = zip(task.targets, beside_truth(content, solution, task), strict=True)
    return float(np.mean([target.metric.compare(*pair) for target, pair in pairs]))


def beside_truth(content: bytes, solution: Path, task: Task) -> list[tuple[Array, Array]]:
    """Each target's truth and answers. The solution has the id, and each target as train or as the sample has it."""
    header, rows = parse(content, "The submission")
    given = pd.DataFrame(rows, columns=header).set_index(header[0])
    file = TableFile(solution)
    file.spell_as([*header, *(target.name for target in task.targets)])
    answers = file.read(text=file.columns)
    try:
        if sorted(answers[header[0]]) != sorted(given.index):
            raise InputError(f"{solution} does not have the sample submission's ids.")
        given = given.loc[answers[header[0]]]
        return [_pair(target, answers, given) for target in task.targets]
    except KeyError as error:
        raise InputError(f"{solution} needs the id and the targets, but has no column {error}.") from None
    except ValueError as error:
        raise InputError(f"{solution} or the submission holds a word where a number belongs: {error}.") from None


def _pair(target: Target, answers: pd.DataFrame, given: pd.DataFrame) -> tuple[Array, Array]:
    true_cells = answers[[target.name] if target.name in answers else list(target.columns)].to_numpy(object)
    cells = np.strings.strip(given[list(target.columns)].to_numpy(str))
    if target.metric.needs is Needs.NUMBER:
        return true_cells[:, 0].astype(float), cells[:, 0].astype(float)
    known = {label: place for place, label in enumerate(target.classes)}

    def encode(labels: Array | list[str]) -> Array:
        return np.array([known.setdefault(label, len(known)) for label in labels])

    truth = true_cells.astype(float).argmax(axis=1) if true_cells.shape[1] > 1 else encode(true_cells[:, 0])
    if target.metric.needs is Needs.CHANCES:
        chances = cells.astype(float)
        chances = np.hstack([1 - chances, chances]) if cells.shape[1] == 1 else chances / chances.sum(axis=1)[:, None]
        return truth, np.pad(chances, ((0, 0), (0, len(known) - chances.shape[1])))
    if target.metric.needs is Needs.RANKING:
        top = target.metric.top
        return truth, np.stack([encode([*cell.split(), *[""] * top][:top]) for cell in cells[:, 0]])
    labels = encode(cells[:, 0])
    if target.metric.needs is Needs.GRADE:  # a grade that train lacks still has its place on the scale
        ranks = np.unique(np.array(list(known), float), return_inverse=True)[1]
        truth, labels = ranks[truth], ranks[labels]
    return truth, labels
