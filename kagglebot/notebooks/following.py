"""Pushing a notebook once, and following it to its end. The ledger knows of it before Kaggle does."""

import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, NoReturn

from filelock import BaseFileLock

from kagglebot.errors import BusyError, KagglebotError, NotebookError, NotFoundError, UnansweredError
from kagglebot.hosts.kernels import Ending, Kernels, Needs
from kagglebot.ledger.descriptions import hash_of
from kagglebot.ledger.ledger import Ledger
from kagglebot.ledger.records import NEVER_ARRIVED, Notebook, Status
from kagglebot.polling import poll
from kagglebot.progress import Note, Report
from kagglebot.settings import Settings


@dataclass(frozen=True)
class Notebooks:
    competition: str
    kernels: Kernels
    ledger: Ledger
    settings: Settings
    report: Report
    turn: BaseFileLock
    """Hold it from looking at what is recorded until any push is."""

    def recorded(self, purpose: str) -> list[Notebook]:
        """Oldest first, after settling any push whose reply was lost."""
        with self.turn:
            own = [one for one in self.ledger.notebooks(self.competition) if one.purpose == purpose]
            return [self._confirmed(one) if one.status is Status.UNCONFIRMED else one for one in own]

    def push(self, purpose: str, errand: str, script: bytes, needs: Needs, seconds: float) -> Notebook:
        """`seconds` is the longest that it should take."""
        # A title has at most 50 characters, and its slug must be the same.
        short = re.sub("[^a-z0-9]+", "-", self.competition[:25]).strip("-")
        slug = f"{self.kernels.client.user()}/kagglebot-{purpose}-{short}-{hash_of(self.competition.encode())[:6]}"
        notebook = self.ledger.add_notebook(
            self.competition, purpose=purpose, errand=errand, script_hash=hash_of(script), slug=slug, seconds=seconds
        )
        try:
            version = self.kernels.push(slug, script.decode(), needs)
        except UnansweredError as error:
            if (notebook := self._confirmed(notebook)).status is Status.FAILED:
                raise KagglebotError(f"The notebook did not arrive. {error}") from None
            return notebook
        except KagglebotError as error:
            self._save(notebook, status=Status.FAILED, error=str(error))
            raise
        return self._save(notebook, status=Status.PENDING, version=version)

    def output(self, notebook: Notebook, name: str) -> bytes:
        """One of its files, once it has ended. Raises NotebookError if it will never have it."""
        assert notebook.version
        self.report(Note(f"Waiting for {notebook.address}. If you stop now, the next run picks it up."))
        patience = 1.1 * notebook.seconds + self.settings.notebook_timeout
        if not (ending := self._ending(notebook, patience)):
            raise UnansweredError(
                f"The notebook, {notebook.address}, has not ended yet. The same command, later, picks it up."
            )
        if ending.failure:
            self.fail(notebook, f"Kaggle says: {ending.failure}.")
        if (content := self.kernels.output(notebook.slug, notebook.version, name)) is None:
            self.fail(notebook, f"It wrote no {name}.")
        return content

    def finish(self, notebook: Notebook, error: str | None = None) -> Notebook:
        return self._save(notebook, status=Status.COMPLETE, error=error)

    def fail(self, notebook: Notebook, reason: str) -> NoReturn:
        self._save(notebook, status=Status.ERROR, error=reason)
        log = ""
        with suppress(KagglebotError):
            log = self.kernels.end_of_log(notebook.slug, notebook.version or 0)
        raise NotebookError(
            f"The notebook, {notebook.address}, failed. {reason}" + (f"\nThe end of its log:\n{log}" if log else "")
        )

    def _ending(self, notebook: Notebook, seconds: float) -> Ending | None:
        denied_since = math.inf

        def ask() -> Ending | None:
            nonlocal denied_since
            try:
                ending, denied_since = self.kernels.ending(notebook.slug, notebook.version or 0), math.inf
            except NotFoundError as error:  # a new one may be unknown for a moment, and a deleted one is for ever
                denied_since = min(denied_since, time.monotonic())
                return Ending(str(error)) if time.monotonic() - denied_since >= self.settings.list_lag else None
            return ending

        return poll(ask, seconds, self.settings.retry_pause, passing=(UnansweredError, BusyError))

    def _confirmed(self, notebook: Notebook) -> Notebook:
        earlier = [one for one in self.ledger.notebooks(self.competition) if one.id < notebook.id]
        known = max((one.version or 0 for one in earlier if one.slug == notebook.slug), default=0)

        def arrived() -> int | None:
            with suppress(NotFoundError):
                version, script = self.kernels.latest(notebook.slug)
                return version if version > known and hash_of(script.encode()) == notebook.script_hash else None
            return None

        age = (datetime.now(UTC) - datetime.fromisoformat(notebook.time)).total_seconds()
        # The last try may raise: it stays in doubt until Kaggle has answered.
        if version := poll(arrived, self.settings.list_lag - age, self.settings.retry_pause) or arrived():
            return self._save(notebook, status=Status.PENDING, version=version)
        return self._save(notebook, status=Status.FAILED, error=NEVER_ARRIVED)

    def _save(self, notebook: Notebook, **changes: Any) -> Notebook:
        self.ledger.update_notebook(notebook := replace(notebook, **changes))
        return notebook
