"""One competition as seen from one workspace: what every command starts from."""

import math
import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from kagglebot.errors import InputError, KagglebotError
from kagglebot.hosts.base import Host
from kagglebot.hosts.competition import Competition, resolve
from kagglebot.hosts.local import LocalHost
from kagglebot.hosts.practice import PracticeHost
from kagglebot.ledger.ledger import Ledger
from kagglebot.own_code import is_import_path
from kagglebot.progress import Report, Unpacking, ignore
from kagglebot.remembering import Remembered
from kagglebot.settings import Settings, load_settings
from kagglebot.submitting.submitter import Outcome, Submitter
from kagglebot.task.findings import Hints
from kagglebot.workspace import Workspace, make_private

if TYPE_CHECKING:
    from kagglebot.hosts.kaggle_client import KaggleClient
    from kagglebot.notebooks.following import Notebooks
    from kagglebot.task.task import Task


_WORTH_REMEMBERING = 5e6
"""Bytes of files, which are read in a moment if they are fewer."""
_DATASET = re.compile(r"(?:https://www\.kaggle\.com/datasets/)?([\w-]+)/([\w-]+)(?:/(.*))?", re.ASCII)


@dataclass(frozen=True)
class Venue:
    workspace: Workspace
    settings: Settings
    competition: Competition
    report: Report
    hints: Hints
    _tasks: dict[str | None, "Task"] = field(default_factory=dict)
    _remembered: dict[str | None, Remembered] = field(default_factory=dict, init=False)

    @classmethod
    def open(
        cls,
        root: Path,
        competition: str | None,
        report: Report = ignore,
        metric: str | None = None,
        target: Sequence[str] | None = None,
    ) -> "Venue":
        workspace = Workspace(root)
        settings = load_settings(workspace)
        chosen = resolve(settings.competition if competition is None else competition, workspace)
        # One competition's target or metric must not be put on another.
        applies = chosen == resolve(settings.competition, workspace) if settings.competition else not chosen.is_practice
        hints = settings.hints if applies else Hints()
        hints = replace(hints, metric=metric or hints.metric, target=tuple(target or hints.target), root=root)
        return cls(workspace, settings, chosen, report, hints)

    @cached_property
    def host(self) -> Host:
        data = self.workspace.data(self.competition.key)
        if self.competition.folder:
            return LocalHost(self.competition.folder, lambda: self.understand(None))
        if self.competition.is_practice:
            return PracticeHost(data, lambda: self.understand(None))
        from kagglebot.hosts.kaggle import KaggleHost

        return KaggleHost(self.competition.key, data, self._client)

    @cached_property
    def _client(self) -> "KaggleClient":
        from kagglebot.hosts.kaggle_client import KaggleClient

        return KaggleClient(self.competition.key, self.settings.request_timeout, self.settings.retry_pause)

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.workspace.ledger)

    @property
    def submitter(self) -> Submitter:
        unlimited = {} if self.competition.is_on_kaggle else {"list_lag": 0, "reserve": 0}
        settings = self.settings.model_copy(update=unlimited)
        return Submitter(self.competition.key, self.host, self.workspace, settings, self.report)

    @property
    def sender(self) -> Submitter:
        """A submitter that can send what the competition takes."""
        if not self.host.takes_only_notebooks():
            return self.submitter
        from kagglebot.notebooks.submitting import CodeHost

        return replace(self.submitter, host=CodeHost(self.host, self.notebooks))

    @property
    def notebooks(self) -> "Notebooks":
        from kagglebot.hosts.kernels import Kernels
        from kagglebot.notebooks.following import Notebooks

        turn = FileLock(make_private(self.workspace.submissions(key := self.competition.key)) / ".notebooks.lock")
        return Notebooks(key, Kernels(self._client), self.ledger, self.settings, self.report, turn)

    @property
    def address(self) -> str:
        """What to type for this competition."""
        return str(self.competition.folder or self.competition.key)

    @property
    def grading_options(self) -> list[str]:
        """What `submit` must be told to score a local folder as this command would."""
        given = [("--metric", self.hints.metric), *(("--target", name) for name in self.hints.target)]
        return [f"{option}={value}" for option, value in given if value and self.competition.folder]

    def understand(self, metric_name: str | None, unpacking: Unpacking = nullcontext) -> "Task":
        """`metric_name` is the host's. Image files are decoded inside `unpacking`."""
        from kagglebot.task.images.decoding import Decoder
        from kagglebot.task.understand import understand

        def read() -> "Task":
            decoder = Decoder(self.workspace.decoded(self.competition.key), self._wants_detail, self.report, unpacking)
            task = understand(self.fetch(), metric_name, replace(self.hints, extra_data=self.extra_places()), decoder)
            assert task.data_hash  # so that it is remembered too
            return task

        if metric_name not in self._tasks:
            remembered = self.remembered(metric_name)
            is_large = remembered.source_bytes > _WORTH_REMEMBERING
            self._tasks[metric_name] = remembered.get("task", read, lambda task: task.is_whole) if is_large else read()
        return self._tasks[metric_name]

    def remembered(self, metric_name: str | None) -> Remembered:
        if metric_name not in self._remembered:
            hints, folder = self.hints, self.fetch()
            named = [folder / one for one in (hints.train, hints.test, hints.sample, *(hints.images or ())) if one]
            named += [hints.root / one for one in (hints.folds, *(self.extra_places() or ())) if one]
            found = Remembered.of(
                self.workspace, self.competition.key, folder, named, (metric_name, hints, self._wants_detail)
            )
            # A metric of the user's may have been edited.
            self._remembered[metric_name] = replace(found, key=None) if is_import_path(hints.metric or "") else found
        return self._remembered[metric_name]

    @property
    def _wants_detail(self) -> bool:
        return self.settings.pretrained and bool(find_spec("timm"))

    def task(self) -> "Task":
        self.fetch()
        return self.understand(self.host.metric_name())

    def seconds_to_deadline(self) -> float:
        """Raises once it has passed, unless the user wants late submissions."""
        deadline = self.host.deadline()
        if deadline is None or self.settings.late:
            return math.inf
        if deadline <= datetime.now(UTC):
            raise KagglebotError(
                f"The deadline of {self.address} passed on {deadline:%Y-%m-%d}. To make late submissions, which do not "
                "rank, set `late = true` in kagglebot.toml. Use --no-submit to train anyway."
            )
        return (deadline - datetime.now(UTC)).total_seconds()

    def fetch(self) -> Path:
        self._extra(folder := self.host.fetch(self.report))
        return folder

    def extra_places(self) -> tuple[str, ...] | None:
        return self._extra(self.fetch())

    def _extra(self, folder: Path) -> tuple[str, ...] | None:
        """Where each item of `extra_data` is: in the workspace, among the competition's files, or a Kaggle data set."""
        places = []
        for given in self.hints.extra_data or ():
            place = next((path for base in (self.workspace.root, folder) if (path := base / given).exists()), None)
            if place is None and (dataset := _DATASET.fullmatch(given)):
                from kagglebot.hosts.downloads import fetch_dataset

                owner, name, file = dataset.groups(default="")
                fetch_dataset(owner, name, self.workspace.dataset(owner, name), self._client, self.report)
                place = self.workspace.dataset(owner, name) / file
            if place is None or not place.exists():
                raise InputError(f"`extra_data` names {given!r}, which is not a file, nor a data set as OWNER/NAME.")
            places.append(str(place))
        return None if self.hints.extra_data is None else tuple(places)

    def submit_file(self, file: Path, message: str | None = None, again: bool = False) -> Outcome:
        """Check any CSV against the sample submission, then send it."""
        from kagglebot.task.files import find_sample
        from kagglebot.task.submission import Sample

        if not file.is_file():
            raise InputError(f"There is no file {file}.")
        content = file.read_bytes()
        if not self.host.takes_only_notebooks():
            Sample.read(find_sample(self.host.fetch(self.report), self.hints)).check(content, str(file))
        if not self.host.takes_submissions():
            raise InputError(f"{file} is valid, but {self.address} has no solution.csv to score it against.")
        return self.sender.submit(file, content, message or f"kagglebot submit {file.name}", again)
