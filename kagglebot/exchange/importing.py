"""Others' out-of-fold and test predictions, as members that are never pruned."""

import hashlib
import re
import time
from pathlib import Path

import numpy as np

from kagglebot.arrays import Array
from kagglebot.errors import InputError
from kagglebot.exchange.forms import read_outputs
from kagglebot.task.task import Task
from kagglebot.training.members import Card, Lineage, Member
from kagglebot.training.shelf import Shelf
from kagglebot.training.store import JobResult, Store, key_of

_FILE_NAME = re.compile(r"(.+)_(oof|test)\.(?:npy|csv)", re.IGNORECASE)


def import_folder(folder: Path, task: Task, shelf: Shelf) -> list[Member]:
    """Every pair is checked before any is stored. One with the name of an earlier import replaces it."""
    read = {name: _read(files["oof"], files["test"], task) for name, files in _pairs(folder).items()}
    return [_store(name, *predictions, task, shelf) for name, predictions in read.items()]


def imported_members(task: Task, shelf: Shelf) -> tuple[list[Member], dict[str, str]]:
    """Those that fit the task, and why the others do not."""
    members, unfit = [], {}
    for card in sorted(shelf.cards(), key=lambda card: card.name):
        if card.lineage.origin == _rows_key(task) and (member := shelf.member(card)):
            members.append(member)
        else:
            unfit[card.name] = "it is damaged, or the rows or folds have changed; import it again"
    return members, unfit


def _pairs(folder: Path) -> dict[str, dict[str, Path]]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    pairs: dict[str, dict[str, Path]] = {}
    for path in sorted(folder.glob("[!.]*")):
        if parts := _FILE_NAME.fullmatch(path.name):
            if other := pairs.setdefault(parts[1], {}).get(parts[2].lower()):
                raise InputError(f"{folder} has both {other.name} and {path.name}. Keep one.")
            pairs[parts[1]][parts[2].lower()] = path
    if not pairs:
        raise InputError(f"{folder} has no pair of files named as NAME_oof.npy and NAME_test.npy, or .csv.")
    for name, files in pairs.items():
        if lacking := {"oof", "test"} - set(files):
            raise InputError(f"{next(iter(files.values()))} has no {name}_{lacking.pop()} file beside it.")
    return pairs


def _read(oof: Path, test: Path, task: Task) -> tuple[dict[int, Array], Array]:
    """The validation predictions of each fold that has them all, and the test predictions."""
    validation, answers = read_outputs(oof, task.train_file, task), read_outputs(test, task.test_file, task)
    if not np.isfinite(answers).all():
        raise InputError(f"{test} has empty or infinite cells.")
    earliest = validation[task.split.folds[: len(validation)] == task.split.count]
    if task.split.by_time and np.isfinite(earliest).all() and np.ptp(earliest, axis=0).any():
        raise InputError(
            f"{oof} predicts the earliest rows, so its models saw the future, and would flatter the score. "
            "Make it on the folds by time that `kagglebot export` writes, and leave the rows of fold -1 empty."
        )
    folds = {fold: validation[task.split.folds[: len(validation)] == fold] for fold in range(task.split.count)}
    folds = {fold: rows for fold, rows in folds.items() if fold == 0 or np.isfinite(rows).any()}
    if gappy := [fold for fold, rows in folds.items() if not np.isfinite(rows).all()]:
        raise InputError(f"{oof} has empty or infinite cells in fold {gappy[0]}. Only whole later folds may be empty.")
    for target, part in zip(task.targets, task.output_slices, strict=True):
        own = target.at(np.flatnonzero(task.split.folds == 0))
        exact = np.eye(own.outputs)[own.truth] if own.classifies else own.learned[:, None]
        if np.allclose(folds[0][:, part], exact, rtol=1e-7, atol=0):
            raise InputError(f"{oof} holds the very answers of {target.name!r}, and not predictions of it.")
    return folds, answers


def _store(name: str, folds: dict[int, Array], test: Array, task: Task, shelf: Shelf) -> Member:
    facts, now = {"device": "", "cut_at": None}, time.time()
    results = {fold: JobResult(rows.astype(np.float32), test.astype(np.float32), facts) for fold, rows in folds.items()}
    card = Card(
        id=key_of(name),
        name=name,
        model="imported",
        basis=task.basis,
        trained_at=now,
        lineage=Lineage(origin=_rows_key(task), seed=0, allowance=0),
        asked={},
        params={},
        jobs={fold: Store(shelf.folder).save({"name": name, "fold": fold}, one) for fold, one in results.items()},
        refit_weight=0,
        seconds=0,
        run_device="",
    )
    shelf.put(member := Member(card, results, reused=False))
    return member


def _rows_key(task: Task) -> str:
    """What predictions made elsewhere depend on: not the features, nor any extra rows."""
    own = len(task.train_file.used)
    digest = hashlib.sha256(task.split.folds[:own].tobytes() + task.test_order.tobytes())
    for target in task.targets:
        digest.update(repr((target.classes, target.classifies)).encode() + target.learned[:own].tobytes())
    digest.update("\n".join(task.sample.ids).encode())
    return digest.hexdigest()
