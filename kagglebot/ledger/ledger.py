"""Reading and writing the ledger. Every write is committed before its method returns."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from kagglebot.errors import KagglebotError
from kagglebot.ledger.descriptions import basis_of, summary_in, tag_in, tag_of
from kagglebot.ledger.migrations import migrate
from kagglebot.ledger.records import NEVER_ARRIVED, Entry, Listed, Notebook, RunRecord, Standing, Status, Verdict

_RUN_COLUMNS = "r.id AS run_id, recipe, combiner, metric, data_hash, validation_score, validation_noise, waiting"
_SUBMISSION_COLUMNS = (
    "s.id AS submission_id, ref, error, public_score, private_score, rank, teams, description, submitted_by"
)
_HISTORY = f"""
    SELECT * FROM (
        SELECT s.competition, s.time, s.file, s.file_hash, status, {_RUN_COLUMNS}, {_SUBMISSION_COLUMNS}
        FROM submissions s LEFT JOIN runs r ON r.id = s.run_id
        UNION ALL
        SELECT r.competition, r.time, r.file, r.file_hash, NULL, {_RUN_COLUMNS}, {_SUBMISSION_COLUMNS}
        FROM runs r LEFT JOIN submissions s ON r.id = s.run_id WHERE s.id IS NULL
    )
    WHERE :competition IS NULL OR competition = :competition
    ORDER BY time DESC, submission_id DESC, run_id DESC LIMIT :last
"""
# A stale reply must not take a score away.
_RECORD_VERDICT = """
    UPDATE submissions SET status = :status, error = :error, ref = coalesce(:ref, ref),
        public_score = coalesce(:public_score, public_score), private_score = coalesce(:private_score, private_score)
    WHERE id = :id AND NOT (:status = 'pending' AND status IN ('complete', 'error'))
"""


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path

    def history(self, competition: str | None = None, last: int | None = None) -> list[Entry]:
        """Oldest first. Reading creates no ledger."""
        if not self.path.exists():
            return []
        with self._open() as database:
            rows = database.execute(_HISTORY, {"competition": competition, "last": last or -1}).fetchall()
        return [_entry(row) for row in reversed(rows)]

    def competitions(self) -> list[str]:
        """The latest first."""
        if not self.path.exists():
            return []
        both = "SELECT competition, time FROM runs UNION ALL SELECT competition, time FROM submissions"
        with self._open() as database:
            return [
                key
                for (key,) in database.execute(f"SELECT competition FROM ({both}) GROUP BY 1 ORDER BY max(time) DESC")
            ]

    def details(self, run_id: int) -> dict[str, Any]:
        """Too large to come with every line of the history."""
        with self._open() as database:
            return json.loads(database.execute("SELECT details FROM runs WHERE id = ?", (run_id,)).fetchone()[0])

    def add_run(self, run: RunRecord) -> int:
        with self._open() as database:
            return _insert(database, "runs", {**asdict(run), "details": json.dumps(run.details)})

    def stop_waiting(self, run_ids: Collection[int]) -> None:
        with self._writing() as database:
            database.executemany("UPDATE runs SET waiting = NULL WHERE id = ?", [(one,) for one in run_ids])

    def add_intent(self, competition: str, file: str, file_hash: str, description: str) -> int:
        """Record a submission that is about to be sent, tied to the latest run that made the same bytes."""
        with self._open() as database:
            (run_id,) = database.execute(
                "SELECT max(id) FROM runs WHERE competition = ? AND file_hash = ?", (competition, file_hash)
            ).fetchone()
            values = {"competition": competition, "file": file, "file_hash": file_hash, "description": description}
            return _insert(database, "submissions", {**values, "run_id": run_id, "status": Status.UNCONFIRMED})

    def update(self, submission_id: int, news: Verdict | Standing) -> None:
        standing = "UPDATE submissions SET rank = :rank, teams = :teams WHERE id = :id"
        with self._open() as database:
            statement = _RECORD_VERDICT if isinstance(news, Verdict) else standing
            database.execute(statement, {**asdict(news), "id": submission_id})

    def notebooks(self, competition: str) -> list[Notebook]:
        with self._open() as database:
            rows = database.execute("SELECT * FROM notebooks WHERE competition = ? ORDER BY id", (competition,))
            return [Notebook(**{**row, "status": Status(row["status"])}) for row in rows]

    def add_notebook(self, competition: str, **facts: object) -> Notebook:
        """Record one that is about to be pushed."""
        with self._open() as database:
            added = _insert(database, "notebooks", {"competition": competition, "status": Status.UNCONFIRMED, **facts})
        return next(one for one in self.notebooks(competition) if one.id == added)

    def update_notebook(self, notebook: Notebook) -> None:
        with self._open() as database:
            statement = "UPDATE notebooks SET status = :status, version = :version, error = :error WHERE id = :id"
            database.execute(statement, asdict(notebook))

    def merge(self, competition: str, listed: Sequence[Listed]) -> None:
        """Record the host's list, newest first: news of known submissions, intents that arrived, and unknown ones."""
        if not listed:
            return
        with self._writing() as database:
            own = database.execute("SELECT * FROM submissions WHERE competition = ?", (competition,)).fetchall()
            by_ref = {row["ref"]: row["id"] for row in own if row["ref"]}
            given_up = [row for row in own if row["error"] == NEVER_ARRIVED]
            in_doubt = [row for row in own if row["status"] == Status.UNCONFIRMED]
            intents = {tag_of(competition, row["file_hash"]): row["id"] for row in given_up + in_doubt}
            runs = database.execute(
                "SELECT id AS run_id, file, file_hash FROM runs WHERE competition = ? ORDER BY id", (competition,)
            )
            made = {tag_of(competition, row["file_hash"]): dict(row) for row in runs}
            for one in reversed(listed):
                tag, ref = tag_in(one.description) or "", one.verdict.ref
                if ref not in by_ref:
                    facts = {"competition": competition, "description": one.description, "status": Status.PENDING}
                    facts |= made.get(tag, {"file": one.file, "file_hash": ""})
                    by_ref[ref] = intents.pop(tag, None) or _insert(database, "submissions", facts, one.time)
                database.execute(_RECORD_VERDICT, {**asdict(one.verdict), "id": by_ref[ref]})
                database.execute(
                    "UPDATE submissions SET submitted_by = ? WHERE id = ?", (one.submitted_by, by_ref[ref])
                )

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """Several statements as one transaction."""
        with self._open() as database, database:
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as database:
                database.row_factory = sqlite3.Row
                migrate(database)
                yield database
        except sqlite3.DatabaseError as error:
            damaged = error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
            mend = (
                "Move the file away, and `kagglebot sync` rebuilds its submissions from Kaggle."
                if damaged
                else "Check the disk's free space and the folder's permissions."
            )
            raise KagglebotError(
                f"The ledger {self.path} cannot be used: {error}. It was left as it is. {mend}"
            ) from None


def _insert(
    database: sqlite3.Connection, table: str, values: Mapping[str, object], time: datetime | None = None
) -> int:
    values = {**values, "time": (time or datetime.now(UTC)).isoformat(timespec="milliseconds")}
    places = ", ".join(f":{column}" for column in values)
    cursor = database.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({places})", values)
    assert cursor.lastrowid is not None
    return cursor.lastrowid


def _entry(row: sqlite3.Row) -> Entry:
    facts = dict(row)
    facts["status"] = Status(row["status"] or (Status.WAITING if row["waiting"] else Status.NOT_SUBMITTED))
    facts["percentile"] = Standing(row["rank"], row["teams"]).percentile
    facts["tag"] = tag_of(row["competition"], row["file_hash"]) if row["file_hash"] else tag_in(row["description"])
    if row["run_id"]:
        return Entry(**facts, basis=basis_of(row["data_hash"], row["metric"]))
    return Entry(**{**facts, "basis": None, **summary_in(row["description"])})
