import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kagglebot.errors import KagglebotError
from kagglebot.ledger.ledger import Ledger
from kagglebot.ledger.migrations import MIGRATIONS, migrate
from kagglebot.ledger.records import Listed, Status, Verdict


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path / "ledger.db")


@given(text=st.text(), score=st.floats(allow_nan=False, allow_infinity=False))
def test_any_text_and_score_come_back(ledger, text, score):
    submission = ledger.add_intent("c", text, "hash", text)
    ledger.update(submission, Verdict(Status.ERROR, 7, text, score))
    (entry,) = (entry for entry in ledger.history("c") if entry.submission_id == submission)
    assert (entry.file, entry.error, entry.public_score) == (text, text, score)


def test_writers_that_start_together_lose_nothing(ledger):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: ledger.add_intent("c", str(number), "hash", ""), range(24)))
    assert sorted(int(entry.file) for entry in ledger.history()) == list(range(24))


def test_a_later_migration_keeps_the_rows_and_a_failed_one_changes_nothing(ledger):
    ledger.add_intent("c", "file.csv", "hash", "")
    addition = "ALTER TABLE submissions ADD COLUMN note TEXT"
    with closing(sqlite3.connect(ledger.path, isolation_level=None)) as database:
        with pytest.raises(sqlite3.OperationalError):
            migrate(database, [*MIGRATIONS, [addition, "NOT SQL"]])
        migrate(database, [*MIGRATIONS, [addition]])
        assert database.execute("SELECT file, note FROM submissions").fetchall() == [("file.csv", None)]
    with pytest.raises(KagglebotError, match="Upgrade kagglebot"):
        ledger.history()


@pytest.mark.parametrize("version", [1, 2])
def test_a_ledger_of_an_earlier_format_opens_whole(version, ledger):
    def contents():
        with closing(sqlite3.connect(ledger.path)) as database:
            database.row_factory = sqlite3.Row
            return [
                dict(row) for table in ("runs", "submissions") for row in database.execute(f"SELECT * FROM {table}")
            ]

    with closing(sqlite3.connect(ledger.path)) as database:
        database.executescript(Path(__file__).with_name(f"format_{version}.sql").read_text())
    before = contents()
    assert ledger.notebooks("toy") == []
    history = ledger.history("toy")
    assert [entry.status for entry in history] == ["complete", "not submitted", "complete"]
    assert all(old.items() <= new.items() for old, new in zip(before, contents(), strict=True))
    ledger.merge("toy", [Listed(Verdict(Status.COMPLETE, history[0].ref, private_score=0.5), None, "", "", "me")])
    assert ledger.history("toy") == [replace(history[0], private_score=0.5, submitted_by="me"), *history[1:]]


def test_a_damaged_ledger_is_left_alone(ledger):
    ledger.path.write_bytes(b"not a database" * 100)
    with pytest.raises(KagglebotError, match="left as it is"):
        ledger.add_intent("c", "file.csv", "hash", "")
    assert ledger.path.read_bytes() == b"not a database" * 100
