"""Sending a checked file once, and recording what becomes of it."""

import hashlib
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock
from tenacity import Retrying, retry_if_exception_type, retry_if_result, stop_after_delay, wait_exponential

from kagglebot.errors import KagglebotError, UnansweredError
from kagglebot.hosts.base import Host, Upload
from kagglebot.ledger.ledger import Ledger
from kagglebot.ledger.records import Entry, RunRecord, Status, Verdict
from kagglebot.progress import Note, Report
from kagglebot.workspace import Workspace, make_private

ACCEPTED = {Status.PENDING, Status.COMPLETE, Status.ERROR}
LIST_LAG = timedelta(minutes=10)
"""How long we allow Kaggle's list to omit a submission that it has accepted."""
_SEARCH_SECONDS = 15


@dataclass(frozen=True)
class Outcome:
    submitted: bool
    entry: Entry | None = None
    """The submission of these bytes, whether it was made now or earlier."""
    reason: str | None = None
    """Why nothing was sent."""


def hash_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def clearly_better(history: list[Entry], run: RunRecord, greater_is_better: bool) -> Entry | None:
    """An accepted entry that beats `run` on the same data by over two standard errors, if there is one."""
    for entry in history:
        comparable = (entry.data_hash, entry.metric) == (run.data_hash, run.metric) and entry.file_hash != run.file_hash
        if comparable and entry.status in {Status.PENDING, Status.COMPLETE} and entry.validation_score is not None:
            lead = (entry.validation_score - run.validation_score) * (1 if greater_is_better else -1)
            if lead > 2 * math.hypot(entry.validation_noise or 0, run.validation_noise):
                return entry
    return None


@dataclass(frozen=True)
class Submitter:
    competition: str
    host: Host
    workspace: Workspace
    score_timeout: float
    report: Report

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.workspace.ledger)

    def submit(self, file: Path, content: bytes, summary: str, again: bool = False) -> Outcome:
        file_hash = hash_of(content)
        with FileLock(make_private(self.workspace.submissions(self.competition)) / ".lock"):
            self.catch_up()
            if not again and (earlier := self._earlier(file_hash)):
                return Outcome(False, earlier, f"The same file was accepted on {earlier.time[:10]}.")
            description = f"{summary} [{self._tag(file_hash)}]"
            submission_id = self.ledger.add_intent(
                self.competition, self.workspace.shorten(file), file_hash, description
            )
            verdict = self._send(submission_id, Upload(file.name, content, description), file_hash)
        if verdict.status is Status.PENDING and verdict.ref:
            self.report(Note("Submitted. Waiting for the score."))
            verdict = self._await_score(verdict.ref)
        self._record(submission_id, verdict)
        entry = next(one for one in self.ledger.history(self.competition) if one.submission_id == submission_id)
        return Outcome(True, entry)

    def catch_up(self) -> None:
        """Settle the submissions that an earlier command left pending or unconfirmed, as far as the host allows."""
        for entry in self.ledger.history(self.competition):
            if entry.submission_id is None:
                continue
            with suppress(KagglebotError):
                if entry.status is Status.PENDING and entry.ref:
                    self._record(entry.submission_id, self.host.verdict(entry.ref))
                elif entry.status is Status.UNCONFIRMED:
                    if found := self._find_unrecorded(entry.file_hash):
                        self._record(entry.submission_id, found)
                    elif datetime.now(UTC) - datetime.fromisoformat(entry.time) > LIST_LAG:
                        self._record(entry.submission_id, Verdict(Status.FAILED, error="It never arrived."))

    def _earlier(self, file_hash: str) -> Entry | None:
        same = [entry for entry in self.ledger.history(self.competition) if entry.file_hash == file_hash]
        if accepted := [entry for entry in same if entry.status in ACCEPTED]:
            return accepted[-1]
        if any(entry.status is Status.UNCONFIRMED for entry in same):
            raise KagglebotError(
                "This file was sent before, and it is not known yet whether it arrived. "
                "Try again in ten minutes, or send it regardless with `kagglebot submit --again`."
            )
        return None

    def _send(self, submission_id: int, upload: Upload, file_hash: str) -> Verdict:
        try:
            verdict = self.host.send(upload)
        except UnansweredError as error:
            self.ledger.update(submission_id, Verdict(Status.UNCONFIRMED, error=str(error)))
            self.report(Note("The reply was lost. Looking for the submission on Kaggle."))
            found = _poll(lambda: self._find_unrecorded(file_hash), min(self.score_timeout, _SEARCH_SECONDS))
            if not found:
                raise UnansweredError(f"{error}\nThe file may have arrived; the next submit checks first.") from None
            verdict = found
        except KagglebotError as error:
            self.ledger.update(submission_id, Verdict(Status.FAILED, error=str(error)))
            raise
        self.ledger.update(submission_id, verdict)
        return verdict

    def _await_score(self, ref: int) -> Verdict:
        def scored() -> Verdict | None:
            verdict = self.host.verdict(ref)
            return None if verdict.status is Status.PENDING else verdict

        return _poll(scored, self.score_timeout) or Verdict(Status.PENDING, ref)

    def _record(self, submission_id: int, verdict: Verdict) -> None:
        self.ledger.update(submission_id, verdict)
        if verdict.status is Status.COMPLETE:
            try:
                self.ledger.update(submission_id, self.host.standing())
            except KagglebotError as error:
                self.report(Note(f"The score is recorded, but not the rank. {error}"))

    def _find_unrecorded(self, file_hash: str) -> Verdict | None:
        known = {entry.ref for entry in self.ledger.history(self.competition)}
        return next((found for found in self.host.find(self._tag(file_hash)) if found.ref not in known), None)

    def _tag(self, file_hash: str) -> str:
        return "kb-" + hash_of(f"{self.competition}:{file_hash}".encode())[:12]


def _poll(ask: Callable[[], Verdict | None], seconds: float) -> Verdict | None:
    """Ask until there is an answer or time is up. A new submission can briefly be a 404, so errors mean "not yet"."""
    return Retrying(
        retry=retry_if_result(lambda verdict: verdict is None) | retry_if_exception_type(KagglebotError),
        wait=wait_exponential(multiplier=0.5, max=15),
        stop=stop_after_delay(seconds),
        retry_error_callback=lambda _: None,
    )(ask)
