"""Made-up histories, and reading a page back."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from html.parser import HTMLParser
from pathlib import Path

import numpy as np

from kagglebot.ledger.descriptions import hash_of
from kagglebot.ledger.ledger import Ledger
from kagglebot.ledger.records import RunRecord
from kagglebot.training.members import Curve
from kagglebot.training.shelf import Shelf

_COPIED = "competition, recipe, seed, data_hash, device, metric, combiner, seconds, details"


def invent(root, competition, scores, metric="accuracy", noise=0.002, data="data", **details):
    """A run for each validation score, or pair of validation and public scores. Nothing is trained."""
    details = {"validation_rows": 1000, "test_rows": 1000, **details}
    run = RunRecord(competition, "made-up", 0, data, "cpu", metric, "blend", 0, noise, 1, "", "", details)
    model = Ledger(root / "submissions" / "ledger.db").add_run(run)
    repeat(root, model, scores, keep=False)


def repeat(root, run_id, scores, keep=True):
    """Copies of a run with other scores, five hours apart, and before any real one."""
    with closing(sqlite3.connect(root / "submissions" / "ledger.db")) as database, database:
        (earlier,) = database.execute("SELECT count(*) FROM runs").fetchone()
        for place, pair in enumerate(scores, earlier):
            validation, public = pair if isinstance(pair, tuple) else (pair, None)
            time = (datetime(2020, 1, 1, tzinfo=UTC) + timedelta(hours=5 * place)).isoformat(timespec="milliseconds")
            made = database.execute(
                f"INSERT INTO runs ({_COPIED}, validation_noise, time, validation_score, file, file_hash) "
                f"SELECT {_COPIED}, validation_noise, ?, ?, ?, ? FROM runs WHERE id = ?",
                (time, validation, f"submissions/{validation}.csv", hash_of(b"%d" % place), run_id),
            ).lastrowid
            if public is not None:
                database.execute(
                    "INSERT INTO submissions (competition, time, run_id, file, file_hash, description, status, "
                    "public_score) SELECT competition, time, id, file, file_hash, '', 'complete', ? FROM runs "
                    "WHERE id = ?",
                    (public, made),
                )
        if not keep:
            database.execute("DELETE FROM runs WHERE id = ?", (run_id,))


def climb(count, start, end, noise):
    """Scores that rise and level off, of which every third is submitted."""
    random = np.random.default_rng(0)
    level = end + (start - end) * np.exp(-np.linspace(0, 7, count))
    validation, public = (level + random.normal(0, noise, (2, count))).round(5).tolist()
    return [(own, public[place]) if place % 3 == 0 else own for place, own in enumerate(validation)]


def give_curves(folder, measure="training loss"):
    shelf = Shelf(folder)
    for card in shelf.cards():
        curve = Curve(along="epochs", measure=measure, points=[(step, 2 / step) for step in range(1, 9)])
        shelf.put(shelf.member(card.model_copy(update={"curve": curve})))


class Page(HTMLParser):
    """Its elements and its text, as a browser would parse them."""

    def __init__(self, file):
        super().__init__()
        self.elements, self._texts = [], []
        self.feed(Path(file).read_text(encoding="utf-8").rpartition("</style>\n</head>")[2])

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self._texts.append(data)

    @property
    def text(self):
        return " ".join(" ".join(self._texts).split())

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]
