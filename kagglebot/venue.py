"""One competition as seen from one workspace: what every command starts from."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kagglebot.errors import InputError
from kagglebot.hosts.base import Host
from kagglebot.hosts.competition import Competition, resolve
from kagglebot.hosts.local import LocalHost
from kagglebot.hosts.practice import PracticeHost
from kagglebot.ledger.ledger import Ledger
from kagglebot.progress import Report, ignore
from kagglebot.settings import Settings, load_settings
from kagglebot.submitting import Outcome, Submitter
from kagglebot.workspace import Workspace


@dataclass(frozen=True)
class Venue:
    workspace: Workspace
    settings: Settings
    competition: Competition
    report: Report

    @classmethod
    def open(cls, root: Path, competition: str | None, report: Report = ignore) -> "Venue":
        workspace = Workspace(root)
        settings = load_settings(workspace)
        named = settings.competition if competition is None else competition
        return cls(workspace, settings, resolve(named, workspace), report)

    @cached_property
    def host(self) -> Host:
        data = self.workspace.data(self.competition.key)
        if self.competition.folder:
            return LocalHost(self.competition.folder)
        if self.competition.is_practice:
            return PracticeHost(data)
        from kagglebot.hosts.kaggle import KaggleHost

        return KaggleHost(self.competition.key, data, self.settings.request_timeout)

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.workspace.ledger)

    @property
    def submitter(self) -> Submitter:
        return Submitter(self.competition.key, self.host, self.workspace, self.settings.score_timeout, self.report)

    @property
    def address(self) -> str:
        """What to type for this competition."""
        return str(self.competition.folder or self.competition.key)

    def fetch(self) -> Path:
        return self.host.fetch(self.report)

    def submit_file(self, file: Path, message: str | None = None, again: bool = False) -> Outcome:
        """Check any CSV against the sample submission, then send it."""
        from kagglebot.task.files import find_sample
        from kagglebot.task.submission import Sample

        if not file.is_file():
            raise InputError(f"There is no file {file}.")
        content = file.read_bytes()
        Sample.read(find_sample(self.fetch())).check(content, str(file))
        if not self.host.takes_submissions():
            raise InputError(f"{file} is valid, but {self.address} has no solution.csv to score it against.")
        return self.submitter.submit(file, content, message or f"kagglebot submit {file.name}", again)
