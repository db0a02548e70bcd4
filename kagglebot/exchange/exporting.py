"""Our members' predictions and the folds, in the form that `import` takes."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from kagglebot.errors import InputError
from kagglebot.exchange.forms import shared_form
from kagglebot.exchange.spreadsheets import as_text
from kagglebot.task.row_files import FileRows
from kagglebot.task.task import Task
from kagglebot.training.members import shared_rows
from kagglebot.training.shelf import Shelf
from kagglebot.workspace import make_private


def export_members(folder: Path, suffix: str, task: Task, shelf: Shelf) -> list[Path]:
    """The latest member of each name."""
    cards = sorted((card for card in shelf.cards() if card.basis == task.basis), key=lambda card: card.trained_at)
    if not cards:
        raise InputError("No members are stored for this data and metric. Train some with `kagglebot run`.")
    if folder.exists() and any(path.name != ".gitignore" for path in folder.iterdir()):
        raise InputError(f"{folder} is not empty. Name a new folder with --output.")
    written = [make_private(folder) / f"folds.{suffix}"]
    folds = task.split.folds[: len(task.train_file.used)]
    _write(task.train_file, written[0], pd.DataFrame({"fold": np.where(folds < task.split.count, folds, -1)}))
    for name, card in {re.sub(r"[^\w-]", "-", card.name): card for card in cards}.items():
        if member := shelf.member(card):
            validation = np.concatenate([member.results[fold].validation for fold in sorted(member.folds)])
            written += [folder / f"{name}_{kind}.{suffix}" for kind in ("oof", "test")]
            _write(
                task.train_file, written[-2], shared_form(validation, task).set_axis(shared_rows([member], task).rows)
            )
            _write(task.test_file, written[-1], shared_form(member.test, task))
    return written


def _write(rows: FileRows, path: Path, values: pd.DataFrame) -> None:
    """The ids stay as they are spelled, because people join on them."""
    replace(rows, id_name=as_text(rows.id_name)).write(path, values.rename(columns=as_text))
