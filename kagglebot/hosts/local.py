"""A competition in a folder. Nothing here touches the network."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from kagglebot.errors import InputError
from kagglebot.hosts.base import Host, Upload
from kagglebot.ledger.records import Listed, Standing, Status, Verdict
from kagglebot.progress import Report

if TYPE_CHECKING:
    from kagglebot.task.task import Task

SOLUTION = "solution.csv"


class LocalHost(Host):
    def __init__(self, folder: Path, task: Callable[[], "Task"]) -> None:
        self.folder = folder
        self._task = task

    def fetch(self, report: Report) -> Path:
        if not self.folder.is_dir():
            raise InputError(f"{self.folder} is not a folder. Give a slug, a Kaggle URL or a folder with train.csv.")
        return self.folder

    def metric_name(self) -> str | None:
        return None

    def takes_submissions(self) -> bool:
        return (self.folder / SOLUTION).is_file()

    def deadline(self) -> None:
        return None

    def allowance(self) -> None:
        return None

    def upload(self, upload: Upload) -> str:
        return upload.name

    def submit(self, token: str, upload: Upload) -> Verdict:
        from kagglebot.task.grading import grade

        return Verdict(Status.COMPLETE, public_score=grade(upload.content, self.folder / SOLUTION, self._task()))

    def verdict(self, ref: int) -> Verdict:
        raise LookupError("a local submission is scored at once, and has no ref")

    def submissions(self) -> list[Listed]:
        return []

    def standing(self) -> Standing:
        return Standing()

    def leaderboard(self) -> list[float]:
        return []
