"""At the end of a run: of its file and those that wait, send the best, if it is worth it and there is quota."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from kagglebot.errors import BusyError, KagglebotError, NotebookError, QuotaError, UnansweredError
from kagglebot.hosts.base import Allowance
from kagglebot.ledger.descriptions import hash_of, summary_of
from kagglebot.ledger.records import Entry
from kagglebot.progress import Note
from kagglebot.submitting.merit import Merit
from kagglebot.submitting.submitter import IN_DOUBT, Outcome, Submitter, already_accepted, is_in_doubt

_WAITS = "The best file waits, and the next run sends it."


@dataclass(frozen=True)
class _Choice:
    outcome: Outcome
    """For the run's own file, unless that is sent."""
    best: Entry | None = None
    runners_up: Collection[int] = ()
    obstacle: str | None = None
    """Why the best cannot be sent now."""
    allowance: Allowance | None = None


@dataclass(frozen=True)
class Queue:
    submitter: Submitter
    merit: Merit

    def send_best(self, run: Entry) -> Outcome:
        """The outcome's `reason` is about this run's file, even when another is sent."""
        while True:
            with self.submitter.turn():
                choice = self._choose(run)
                if (best := choice.best) is None:
                    return choice.outcome
                if is_prepared := self.submitter.host.is_prepared(self._content(best) or b""):
                    self.submitter.ledger.stop_waiting(choice.runners_up)
                if is_prepared or choice.obstacle:
                    obstacle, outcome = choice.obstacle, choice.outcome
                    try:
                        submission_id = None if obstacle else self._send(best, choice.allowance)
                    except QuotaError as error:
                        obstacle, submission_id = str(error), None
                    break
            self._prepare(best, is_ours=best is run)  # it may take hours, so the choice is then made again
        if submission_id is None:
            return replace(outcome, reason=" ".join(filter(None, [outcome.reason, obstacle, _WAITS])))
        return replace(self.submitter.await_score(submission_id), reason=outcome.reason)

    def _choose(self, run: Entry) -> _Choice:
        allowance, history = self.submitter.catch_up(), self.submitter.history()
        # A file that another metric judged waits on, for a run that can compare with it.
        alike = [entry for entry in [*history, run] if entry.metric == run.metric]
        waiting = {entry.run_id: entry for entry in alike if entry.run_id and entry.waiting}
        refusals = {run_id: self._refusal(entry, run, history) for run_id, entry in waiting.items()}
        self.submitter.ledger.stop_waiting([run_id for run_id, refusal in refusals.items() if refusal])
        worthy = [entry for run_id, entry in waiting.items() if not refusals[run_id]]
        assert run.run_id
        outcome = refusals[run.run_id] or Outcome(False)
        if (best := max(reversed(worthy), key=self.merit.gain, default=None)) is None:
            return _Choice(outcome)
        if best is not run and not outcome.reason:
            outcome = Outcome(False, reason=f"A waiting file validates better, with {best.validation_score:.5f}.")
        obstacle = IN_DOUBT if is_in_doubt(history, best.tag) else self._lack_of_quota(allowance)
        return _Choice(outcome, best, waiting.keys() - {best.run_id}, obstacle, allowance)

    def _prepare(self, entry: Entry, is_ours: bool) -> None:
        assert entry.run_id
        try:
            self.submitter.host.prepare(self._content(entry) or b"")
        except (UnansweredError, BusyError):
            raise
        except KagglebotError as error:
            if isinstance(error, NotebookError) or not is_ours:  # an earlier run's must not block every later one
                self.submitter.ledger.stop_waiting([entry.run_id])
            if is_ours:
                raise
            self.submitter.report(Note(f"A waiting notebook was given up. {error}"))

    def _refusal(self, entry: Entry, run: Entry, history: list[Entry]) -> Outcome | None:
        if earlier := already_accepted(history, entry.tag):
            return earlier
        if entry.basis != run.basis or self._content(entry) is None:
            return Outcome(False, reason="Its file or its data has changed.")
        objection = self.merit.objection(entry, entry.waiting, history)
        return Outcome(False, reason=objection) if objection else None

    def _lack_of_quota(self, allowance: Allowance | None) -> str | None:
        reserve = self.submitter.settings.reserve
        if allowance is None:
            return "Kaggle did not say how many submissions are left for `reserve`." if reserve else None
        if allowance.left > reserve:
            return None
        if allowance.left:
            return f"Submissions left today: {allowance.left}, which `reserve` in kagglebot.toml keeps for you."
        return "The team has no submissions left until 00:00 UTC."

    def _send(self, entry: Entry, allowance: Allowance | None) -> int:
        content = self._content(entry)
        assert content is not None
        assert entry.run_id
        file = self.submitter.workspace.root / entry.file
        summary = summary_of(str(entry.recipe), str(entry.combiner), entry.validation_score or 0, str(entry.basis))
        submission_id = self.submitter.send(file, content, summary, allowance)
        self.submitter.ledger.stop_waiting([entry.run_id])
        return submission_id

    def _content(self, entry: Entry) -> bytes | None:
        """The very bytes that were validated."""
        for path in (self.merit.kept.file(entry), self.submitter.workspace.root / entry.file):
            with suppress(FileNotFoundError):
                if hash_of(content := path.read_bytes()) == entry.file_hash:
                    return content
        return None
