"""Reading and writing the ledger. Every write is committed before its method returns."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from kagglebot.errors import KagglebotError
from kagglebot.ledger.migrations import migrate
from kagglebot.ledger.records import Entry, RunRecord, Standing, Status, Verdict

_RUN_COLUMNS = "r.id AS run_id, recipe, combiner, metric, data_hash, validation_score, validation_noise"
_SUBMISSION_COLUMNS = "s.id AS submission_id, ref, error, public_score, private_score, rank, teams"
_HISTORY = f"""
    SELECT * FROM (
        SELECT s.competition, s.time, s.file, s.file_hash, status, {_RUN_COLUMNS}, {_SUBMISSION_COLUMNS}
        FROM submissions s LEFT JOIN runs r ON r.id = s.run_id
        UNION ALL
        SELECT r.competition, r.time, r.file, r.file_hash, :unsent, {_RUN_COLUMNS}, {_SUBMISSION_COLUMNS}
        FROM runs r LEFT JOIN submissions s ON r.id = s.run_id WHERE s.id IS NULL
    )
    WHERE :competition IS NULL OR competition = :competition
    ORDER BY time, submission_id, run_id
"""


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path

    def history(self, competition: str | None = None) -> list[Entry]:
        """Oldest first. Reading creates no ledger."""
        if not self.path.exists():
            return []
        with self._open() as database:
            rows = database.execute(_HISTORY, {"competition": competition, "unsent": Status.NOT_SUBMITTED})
            return [Entry(**{**row, "status": Status(row["status"])}) for row in rows]

    def add_run(self, run: RunRecord) -> int:
        return self._insert("runs", {**asdict(run), "details": json.dumps(run.details)})

    def add_intent(self, competition: str, file: str, file_hash: str, description: str) -> int:
        """Record a submission that is about to be sent, tied to the latest run that made the same bytes."""
        with self._open() as database:
            (run_id,) = database.execute(
                "SELECT max(id) FROM runs WHERE competition = ? AND file_hash = ?", (competition, file_hash)
            ).fetchone()
        values = {"competition": competition, "file": file, "file_hash": file_hash, "description": description}
        return self._insert("submissions", {**values, "run_id": run_id, "status": Status.UNCONFIRMED})

    def update(self, submission_id: int, news: Verdict | Standing) -> None:
        values = asdict(news)
        assignments = ", ".join(f"{column} = :{column}" for column in values)
        with self._open() as database:
            database.execute(f"UPDATE submissions SET {assignments} WHERE id = :id", {**values, "id": submission_id})

    def _insert(self, table: str, values: Mapping[str, object]) -> int:
        values = {**values, "time": datetime.now(UTC).isoformat(timespec="milliseconds")}
        with self._open() as database:
            places = ", ".join(f":{column}" for column in values)
            cursor = database.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({places})", values)
            assert cursor.lastrowid is not None
            return cursor.lastrowid

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as database:
                database.row_factory = sqlite3.Row
                migrate(database)
                yield database
        except sqlite3.DatabaseError as error:
            raise KagglebotError(
                f"The ledger {self.path} cannot be used: {error}. It was left as it is. "
                "Check the disk, or move the file away to start a new ledger."
            ) from None
