"""Reading Kaggle's leaderboard download."""

import csv
import io
import math
import zipfile
import zlib

from kagglebot.errors import UnansweredError

_MOST_BYTES = 100_000_000


def read_leaderboard(download: bytes) -> list[float]:
    """Each team's score, best first. Read in memory, because its file's name has colons, which Windows refuses."""
    try:
        with zipfile.ZipFile(io.BytesIO(download)) as archive:
            (table,) = (one for one in archive.infolist() if one.filename.lower().endswith(".csv"))
            if table.file_size > _MOST_BYTES:
                raise ValueError
            text = archive.read(table).decode("utf-8-sig", errors="replace")
        teams: dict[str, float] = {}
        for row in csv.DictReader(io.StringIO(text, newline="")):
            if (score := as_score(row["Score"])) is not None:
                teams.setdefault(row["TeamId"], score)
    except (zipfile.BadZipFile, zlib.error, csv.Error, EOFError, KeyError, ValueError, RuntimeError):
        raise UnansweredError("Kaggle's leaderboard could not be read. Try again later.") from None
    return list(teams.values())


def as_score(score: object) -> float | None:
    """Kaggle's scores are strings, and may be empty."""
    try:
        number = float(str(score))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
