"""Competitions and workspaces of any size, on which nothing was tuned."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from PIL import Image
from pyarrow import csv

import kagglebot
from kagglebot.training.shelf import Shelf
from kagglebot.training.store import Store, key_of


def write_table(folder: Path, train_rows: int, test_rows: int) -> None:
    """Of 50 columns: numbers, integer codes and strings."""
    random, rows = np.random.default_rng(0), train_rows + test_rows
    table = pd.DataFrame({f"amount{place}": random.normal(size=rows).round(4) for place in range(30)})
    logits = table["amount0"] * table["amount1"] + np.sin(2 * table["amount2"]) + table.iloc[:, 3:12].sum(axis=1) / 4
    for place, levels in enumerate([2, 3, 5, 10, 20, 50, 100, 300, 1000, 20_000] * 2):
        codes = random.integers(levels, size=rows)
        names = [f"v{one}" for one in range(levels)]
        table[f"code{place}"] = codes if place < 10 else pd.Categorical.from_codes(codes, names)
        logits += random.normal(0, 0.2, levels)[codes]
    _write(folder, table.assign(y=(random.logistic(size=rows) < logits).astype(int)), train_rows)


def write_pixels(folder: Path, train_rows: int, test_rows: int) -> None:
    """Shifted copies of the practice digits. Test has copies of train's, so its score means little."""
    images, labels = _digits(train_rows + test_rows)
    _write(folder, pd.DataFrame(images.reshape(len(images), -1)).add_prefix("pixel").assign(y=labels), train_rows)


def write_images(folder: Path, train_rows: int, test_rows: int) -> None:
    """Those digits, tinted, as JPEG files of 80 to 120 pixels a side."""
    (folder / "images").mkdir(parents=True)
    (images, labels), random = _digits(train_rows + test_rows), np.random.default_rng(0)
    for number, image in enumerate(images):
        tinted = Image.fromarray((image[:, :, None] * random.uniform(0.4, 1, 3)).astype(np.uint8))
        tinted.resize(tuple(random.integers(80, 121, 2))).save(folder / "images" / f"{number}.jpg")
    _write(folder, pd.DataFrame({"y": labels}), train_rows)


def multiply_history(workspace: Path, runs: int, members: int) -> None:
    """From a workspace with one run that was submitted."""
    with closing(sqlite3.connect(workspace / "submissions" / "ledger.db")) as database, database:
        database.row_factory, random = sqlite3.Row, np.random.default_rng(0)
        run, sent = (dict(database.execute(f"SELECT * FROM {name}").fetchone()) for name in ("runs", "submissions"))
        for number in range(2, runs + 1):
            time = (pd.Timestamp(run["time"]) - pd.Timedelta(hours=number)).isoformat()
            own = {"id": number, "time": time, "file_hash": key_of(number)}
            rows = {"runs": run | own | {"validation_score": run["validation_score"] - random.random() / 50}}
            if number % 3 == 0:
                rows["submissions"] = sent | own | {"run_id": number, "ref": 10**6 + number}
            for table, row in rows.items():
                database.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", list(row.values()))
    shelf = Shelf(workspace / "runs" / run["competition"])
    stored = [shelf.member(card) for card in shelf.cards()]
    for number in range(len(stored), members):
        member = stored[number % len(stored)]
        jobs = {fold: Store(shelf.folder).save({"copy": [number, fold]}, job) for fold, job in member.results.items()}
        card = json.loads(member.card.model_dump_json()) | {"id": key_of(number), "name": f"copy{number}", "jobs": jobs}
        card["lineage"]["seed"] = number
        (shelf.folder / f"{card['id']}.member.json").write_text(json.dumps(card))


def _digits(count: int) -> tuple[np.ndarray, np.ndarray]:
    with np.load(Path(kagglebot.__file__).parent / "hosts" / "practice_digits.npz") as packed:
        images, labels = packed["pixels"].reshape(-1, 28, 28), packed["labels"]
    shifts = np.random.default_rng(0).integers(-3, 4, (count // len(images) + 1, 2))
    return np.concatenate([np.roll(images, shift, (1, 2)) for shift in shifts])[:count], np.resize(labels, count)


def _write(folder: Path, table: pd.DataFrame, train_rows: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rows = pa.Table.from_pandas(table.reset_index(names="id"))
    test, options = rows[train_rows:], csv.WriteOptions(quoting_style="none")
    sample = test.select(["id"]).append_column("y", pa.array(np.zeros(len(test), int)))
    parts = {"train": rows[:train_rows], "test": test.drop_columns("y"), "sample_submission": sample}
    for name, part in (parts | {"solution": test.select(["id", "y"])}).items():
        csv.write_csv(part, folder / f"{name}.csv", options)
