"""Sending a checked file once, and recording what becomes of it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock

from kagglebot.errors import KagglebotError, ServerError, UnansweredError
from kagglebot.hosts.base import Allowance, Host, Upload
from kagglebot.ledger.descriptions import hash_of, tag_of, tagged
from kagglebot.ledger.ledger import Ledger
from kagglebot.ledger.records import ACCEPTED, NEVER_ARRIVED, Entry, Status, Verdict
from kagglebot.polling import poll
from kagglebot.progress import Note, Report
from kagglebot.settings import Settings
from kagglebot.submitting.sync import sync_standing, sync_submissions
from kagglebot.workspace import Workspace, make_private

IN_DOUBT = "This file was sent before, and it is not known yet whether it arrived."
SEARCH_SECONDS = 30
_MOST_SENDS = 3


@dataclass(frozen=True)
class Outcome:
    submitted: bool
    entry: Entry | None = None
    """The submission that was made now, or the earlier one of the same bytes."""
    reason: str | None = None
    """Why the file was not sent."""


def already_accepted(history: list[Entry], tag: str | None) -> Outcome | None:
    accepted = [entry for entry in history if entry.tag == tag and entry.status in ACCEPTED]
    return (
        Outcome(False, accepted[-1], f"The same file was accepted on {accepted[-1].time[:10]}.") if accepted else None
    )


def is_in_doubt(history: list[Entry], tag: str | None) -> bool:
    return any(entry.tag == tag and entry.status is Status.UNCONFIRMED for entry in history)


@dataclass(frozen=True)
class Submitter:
    competition: str
    host: Host
    workspace: Workspace
    settings: Settings
    report: Report

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.workspace.ledger)

    def history(self) -> list[Entry]:
        return self.ledger.history(self.competition)

    def turn(self) -> BaseFileLock:
        """Hold it from looking at the history until the file is sent."""
        return FileLock(make_private(self.workspace.submissions(self.competition)) / ".lock")

    def sync(self) -> None:
        with self.turn():
            self._sync_submissions()
        sync_standing(self.competition, self.host, self.ledger)

    def submit(self, file: Path, content: bytes, summary: str, again: bool = False) -> Outcome:
        tag = tag_of(self.competition, hash_of(content))
        if not self.host.is_prepared(content):
            self.sync()
            if again or not already_accepted(self.history(), tag):
                self.host.prepare(content)
        with self.turn():
            allowance, history = self.catch_up(), self.history()
            if not again and (earlier := already_accepted(history, tag)):
                return earlier
            if not again and is_in_doubt(history, tag):
                raise KagglebotError(f"{IN_DOUBT} Try again later, or send it regardless with --again.")
            submission_id = self.send(file, content, summary, allowance)
        return self.await_score(submission_id)

    def catch_up(self) -> Allowance | None:
        """Learn of every submission that the team has made, on whatever machine, and of what it has left."""
        allowance = self.host.allowance()
        self._sync_submissions()

        def accounted_for() -> bool:
            known = sum(entry.status in (Status.PENDING, Status.COMPLETE) for entry in self.history())
            return allowance is None or not allowance.left or known >= allowance.made

        if not accounted_for():
            self.report(Note("Kaggle counts more submissions than it lists. Waiting for its list."))
            self._search(accounted_for)
        return allowance

    def send(self, file: Path, content: bytes, summary: str, before: Allowance | None) -> int:
        """In a turn, after catching up. Returns the ledger's id for the submission, which was accepted."""
        file_hash = hash_of(content)
        upload = Upload(file.name, content, tagged(summary, tag_of(self.competition, file_hash)))
        intent = (self.competition, self.workspace.shorten(file), file_hash, upload.description)
        sends = 0
        while True:
            try:
                token = self.host.upload(upload)
            except KagglebotError as error:
                self.ledger.update(self.ledger.add_intent(*intent), Verdict(Status.FAILED, error=str(error)))
                raise
            submission_id, sends = self.ledger.add_intent(*intent), sends + 1
            try:
                verdict = self.host.submit(token, upload)
            except UnansweredError as error:
                if self._arrived(submission_id, error, before):
                    return submission_id
                if sends == _MOST_SENDS:
                    raise
            except KagglebotError as error:
                self.ledger.update(submission_id, Verdict(Status.FAILED, error=str(error)))
                raise
            else:
                self.ledger.update(submission_id, verdict)
                return submission_id

    def await_score(self, submission_id: int) -> Outcome:
        entry = self._entry(submission_id)
        if entry.status is Status.PENDING and (ref := entry.ref):
            self.report(Note("Submitted. Waiting for the score."))

            def scored() -> Verdict | None:
                verdict = self.host.verdict(ref)
                return None if verdict.status is Status.PENDING else verdict

            if verdict := poll(scored, self.settings.score_timeout, self.settings.retry_pause):
                self.ledger.update(submission_id, verdict)
        try:
            sync_standing(self.competition, self.host, self.ledger)
        except KagglebotError as error:
            self.report(Note(f"The rank is not recorded. {error}"))
        return Outcome(True, self._entry(submission_id))

    def _arrived(self, submission_id: int, error: UnansweredError, before: Allowance | None) -> bool:
        """Whether a submission was made whose reply was lost. Raises if that cannot be known yet."""
        self.ledger.update(submission_id, Verdict(Status.UNCONFIRMED, error=str(error)))
        self.report(Note("The reply was lost. Looking for the submission on Kaggle."))
        if self._search(lambda: self._entry(submission_id).status in ACCEPTED):
            return True
        # After any other fault the request may still be on its way.
        if isinstance(error, ServerError) and before:
            with suppress(KagglebotError):
                if self.host.allowance() == before:
                    self._sync_submissions()  # one that could not be scored is not counted, but is listed
                    if self._entry(submission_id).status in ACCEPTED:
                        return True
                    self.ledger.update(submission_id, Verdict(Status.FAILED, error=NEVER_ARRIVED))
                    return False
        raise UnansweredError(f"{error}\nThe file may have arrived; the next command that submits checks first.")

    def _search(self, found: Callable[[], bool]) -> bool:
        def look() -> bool:
            self._sync_submissions()
            return found()

        return bool(poll(look, min(self.settings.list_lag, SEARCH_SECONDS), self.settings.retry_pause))

    def _sync_submissions(self) -> None:
        sync_submissions(self.competition, self.host, self.ledger, self.settings.list_lag)

    def _entry(self, submission_id: int) -> Entry:
        return next(entry for entry in self.history() if entry.submission_id == submission_id)
