"""What runs inside a notebook. It imports neither Kaggle's client nor anything that Kaggle's image lacks."""

import json
import sys
from contextlib import nullcontext, suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import kagglebot
from kagglebot.cli.progress import progress_display
from kagglebot.errors import KagglebotError, NothingTrainedError
from kagglebot.hosts.archives import unpack
from kagglebot.models.devices import choose_device
from kagglebot.models.pretrained.base import is_pretrained
from kagglebot.notebooks import parcel
from kagglebot.notebooks.order import (
    LEFT_OUT_FILE,
    MEMBERS_FILE,
    SUBMISSION_FILE,
    Order,
    OrderedEntry,
    Training,
    labels_hash,
    rows_hash,
)
from kagglebot.notebooks.predicting import predict
from kagglebot.options import Device
from kagglebot.progress import Note, Report
from kagglebot.task.images.decoding import Decoder
from kagglebot.task.task import Task
from kagglebot.task.understand import understand
from kagglebot.training.budget import Budget
from kagglebot.training.members import Pool
from kagglebot.training.planner import Planner
from kagglebot.training.recipes import Entry, Recipe
from kagglebot.training.runner import Runner
from kagglebot.training.shelf import Shelf
from kagglebot.training.store import Store
from kagglebot.training.trainer import Trainer
from kagglebot.training.weights import Weights


def main(folder: str) -> None:
    """`folder` holds the order and the user's files. Only what is written to the working folder is kept by Kaggle."""
    scratch, order = Path(folder), Order.model_validate_json(Path(folder, "order.json").read_bytes())
    root, work = scratch / "workspace", order.work
    top = Path("/kaggle") if Path("/kaggle/input").is_dir() else Path.cwd().parent
    budget = Budget(work.budget if isinstance(work, Training) else work.seconds, kagglebot.IMPORTED_AT)
    try:
        with progress_display() as report:
            task = _understand(order, top / "input", scratch, budget, report)
            device = choose_device(Device.AUTO, order.use_gpu)
            report(Note(f"Training on {device}."))
            runner = Runner(task, Store(scratch / "store"), device)
            if isinstance(work, Training):
                (top / "working" / MEMBERS_FILE).write_bytes(_train(work, runner, root, budget, report))
            else:
                content, left_out = predict(work, runner, root, budget, report)
                (top / "working" / LEFT_OUT_FILE).write_text(json.dumps(left_out))
                (top / "working" / SUBMISSION_FILE).write_bytes(content)
    except KagglebotError as error:
        sys.exit(f"Error: {error}")


def _understand(order: Order, inputs: Path, scratch: Path, budget: Budget, report: Report) -> Task:
    def mounted(kind: str, name: str) -> Path:
        """Kaggle has moved its mounts, and old sessions keep the old place."""
        for place in (inputs / kind / name, inputs / name.rpartition("/")[2]):
            if place.is_dir():
                return _unpacked(place, scratch / kind / name)
        raise KagglebotError(f"{name} is not attached to the notebook.")

    def found(path: str) -> str:
        where, *parts = path.split("/")
        if where == "datasets":
            return str(mounted(where, "/".join(parts[:2])).joinpath(*parts[2:]))
        return str((data if where == "competition" else scratch / where).joinpath(*parts))

    training = order.work if isinstance(order.work, Training) else None
    unpacking = budget.paused if training else nullcontext  # a submitted notebook's limit covers everything
    with unpacking():
        data, given = mounted("competitions", order.competition), order.hints
    hints = replace(
        given,
        root=scratch / "workspace",
        folds=given.folds and found(given.folds),
        extra_data=given.extra_data and tuple(map(found, given.extra_data)),
        any_test_rows=not training,
    )
    sharp = bool(training and find_spec("timm") and any(is_pretrained(one.params) for one in training.entries))
    task = understand(data, order.metric_name, hints, Decoder(scratch / "decoded", sharp, report, unpacking))
    work = order.work
    if not (rows_hash(task) == work.rows_hash if isinstance(work, Training) else labels_hash(task) == work.labels_hash):
        raise KagglebotError(f"Kaggle's rows differ from yours. Delete data/{order.competition} to fetch them again.")
    return replace(task, known_as=training.data_hash) if training else task


def _unpacked(mount: Path, copy: Path) -> Path:
    """As `fetch` leaves the files. The mount cannot be written to."""
    if not (archives := sorted(mount.glob("*.zip"))):
        return mount
    if not copy.exists():
        copy.mkdir(parents=True)
        for path in set(mount.iterdir()).difference(archives):
            (copy / path.name).symlink_to(path)
        for archive in archives:
            unpack(archive, copy, depth=1)
    return copy


def _train(work: Training, runner: Runner, root: Path, budget: Budget, report: Report) -> bytes:
    left_out: dict[str, str] = {}

    def recipe_of(ordered: list[OrderedEntry]) -> Recipe:
        entries = []
        for one in ordered:
            try:
                entries.append(Entry(one.name, one.revived(runner.task, root), one.share, one.folds, seed=one.seed))
            except KagglebotError as error:
                left_out[one.name] = f"it cannot run on Kaggle ({error})"
        with budget.paused():
            recipe = Recipe("", tuple(entries), keep_all=work.keep_all, grow=work.grow)
            return Weights(root, report).supply(recipe)

    recipe = replace(recipe_of(work.entries), fallback=recipe_of(work.fallback) if work.fallback else None)
    shelf = Shelf(runner.store.folder)
    shelf.notebook.draws = work.draws
    planner = Planner(Trainer(runner, shelf, budget, Pool(), report), recipe, work.seed, left_out)
    with suppress(NothingTrainedError):  # the store at home may have the other members
        planner.train()
    return parcel.pack(planner)
