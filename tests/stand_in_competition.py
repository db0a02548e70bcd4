"""A competition as the stand-in holds it: its files, its submissions and their grades."""

import csv
import io
import time
import zipfile
from dataclasses import dataclass, field
from datetime import UTC, datetime

from tests.stand_in_wire import USERNAME

RIVALS = (0.9999, 0.99, 0.9, 0.5)


@dataclass
class Competition:
    archive: bytes
    answers: list[list[str]]
    metric: str = "Categorization Accuracy"
    daily_limit: int = 5
    rules_accepted: bool = True
    notebooks_only: bool = False
    disabled: bool = False
    deadline: str = "2100-01-01T00:00:00Z"
    list_lag: float = 0
    """Seconds for which a new submission is missing from the list. It is pending, and counted, meanwhile."""
    submissions: list[dict] = field(default_factory=list)
    before_today: int = 0
    hidden_archive: bytes | None = None
    """What a submitted notebook is rerun on. `answers` are for its test rows."""
    rivals: tuple[float, ...] = RIVALS
    leaderboard_file: bytes | None = None
    """Served in place of the one made from `rivals` and the team's best score."""

    @classmethod
    def from_folder(cls, folder, answers):
        files = {path.name: path.read_bytes() for path in sorted(folder.iterdir()) if path != answers}
        return cls(zipped(files), rows_of(answers.read_bytes()))

    def grade(self, content):
        header, *rows = rows_of(content)
        given, expected = {row[0]: row[-1] for row in rows}, dict(self.answers[1:])
        if header[0] != self.answers[0][0]:
            return {"status": "ERROR", "errorDescription": f"ID column {self.answers[0][0]} not found in submission"}
        if len(rows) != len(expected) or given.keys() != expected.keys():
            return {"status": "ERROR", "errorDescription": f"Submission must have {len(expected)} rows"}
        right = sum(given[one] == label for one, label in expected.items())
        return {"status": "COMPLETE", "publicScore": f"{right / len(expected):.5f}", "privateScore": ""}

    def accept(self, ref, content, description="", name="submission.csv", author=USERNAME):
        date = datetime.now(UTC).isoformat().replace("+00:00", "Z")
        facts = {"ref": ref, "date": date, "description": description, "fileName": name, "submittedBy": author}
        hidden = {"listedAt": time.monotonic() + self.list_lag, "content": content.decode()}
        self.submissions.append({**facts, **hidden, "totalBytes": len(content), **self.grade(content)})

    def next_day(self):
        self.before_today = len(self.submissions)

    def listed(self):
        return [one for one in self.submissions if one["listedAt"] <= time.monotonic()]

    def counted(self, first=0):
        return sum(one["status"] != "ERROR" or one["listedAt"] > time.monotonic() for one in self.submissions[first:])

    def rank(self):
        return next((1 + sum(rival > best for rival in self.rivals) for best in self._best()), 0)

    def leaderboard(self, slug):
        text = "\ufeffRank,TeamId,TeamName,LastSubmissionDate,Score,SubmissionCount,TeamMemberUserNames\n"
        for rank, score in enumerate(sorted([*self.rivals, *self._best()], reverse=True), 1):
            text += f'{rank},{7000 + rank},"Team, no. {rank}",2027-01-01 12:00:00,{score:.5f},3,member{rank}\n'
        return self.leaderboard_file or zipped({f"{slug}-publicleaderboard-2027-01-01T12:00:59.csv": text})

    def _best(self):
        """The team's best score, if it has one."""
        return sorted(float(one["publicScore"]) for one in self.submissions if one["status"] == "COMPLETE")[-1:]


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def rows_of(content):
    return [row for row in csv.reader(io.StringIO(content.decode("utf-8-sig"))) if row]
