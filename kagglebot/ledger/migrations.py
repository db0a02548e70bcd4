"""The ledger's schema. Append a migration to change it; never edit one that has been released."""

import sqlite3
from collections.abc import Sequence

from kagglebot.errors import InputError

MIGRATIONS: Sequence[Sequence[str]] = (
    (  # 1
        """CREATE TABLE runs (
            id INTEGER PRIMARY KEY,
            competition TEXT NOT NULL,
            time TEXT NOT NULL,
            recipe TEXT NOT NULL,
            seed INTEGER NOT NULL,
            data_hash TEXT NOT NULL,
            device TEXT NOT NULL,
            metric TEXT NOT NULL,
            combiner TEXT NOT NULL,
            validation_score REAL NOT NULL,
            validation_noise REAL NOT NULL,
            seconds REAL NOT NULL,
            file TEXT NOT NULL,
            file_hash TEXT NOT NULL,
            details TEXT NOT NULL
        )""",
        """CREATE TABLE submissions (
            id INTEGER PRIMARY KEY,
            competition TEXT NOT NULL,
            time TEXT NOT NULL,
            run_id INTEGER REFERENCES runs (id),
            file TEXT NOT NULL,
            file_hash TEXT NOT NULL,
            description TEXT NOT NULL,
            status TEXT NOT NULL,
            ref INTEGER,
            error TEXT,
            public_score REAL,
            private_score REAL,
            rank INTEGER,
            teams INTEGER
        )""",
        "CREATE INDEX runs_by_file ON runs (competition, file_hash)",
        "CREATE INDEX submissions_by_run ON submissions (run_id)",
    ),
    (  # 2
        "ALTER TABLE runs ADD COLUMN waiting TEXT",
        "ALTER TABLE submissions ADD COLUMN submitted_by TEXT",
    ),
    (  # 3
        """CREATE TABLE notebooks (
            id INTEGER PRIMARY KEY,
            competition TEXT NOT NULL,
            time TEXT NOT NULL,
            purpose TEXT NOT NULL,
            errand TEXT NOT NULL,
            script_hash TEXT NOT NULL,
            slug TEXT NOT NULL,
            seconds REAL NOT NULL,
            status TEXT NOT NULL,
            version INTEGER,
            error TEXT
        )""",
    ),
)


def migrate(database: sqlite3.Connection, migrations: Sequence[Sequence[str]] = MIGRATIONS) -> None:
    """Bring a ledger up to date in one transaction. SQLite's user_version counts the migrations applied."""
    if _version(database, len(migrations)) == len(migrations):
        return
    with database:
        database.execute("BEGIN IMMEDIATE")
        for migration in migrations[_version(database, len(migrations)) :]:  # another process may have got here first
            for statement in migration:
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(migrations)}")


def _version(database: sqlite3.Connection, newest: int) -> int:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > newest:
        raise InputError(
            f"The ledger has format {version}, and this kagglebot knows up to {newest}. Upgrade kagglebot."
        )
    return version
