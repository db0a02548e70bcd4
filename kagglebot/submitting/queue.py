"""At the end of a run: of its file and those that wait, send the best, if it is worth it and there is quota."""

from contextlib import suppress
from dataclasses import dataclass, replace

from kagglebot.errors import NotebookError, QuotaError
from kagglebot.hosts.base import Allowance
from kagglebot.ledger.descriptions import hash_of, summary_of
from kagglebot.ledger.records import Entry
from kagglebot.submitting.merit import Merit
from kagglebot.submitting.submitter import IN_DOUBT, Outcome, Submitter, already_accepted, is_in_doubt

_WAITS = "The best file waits, and the next run sends it."


@dataclass(frozen=True)
class Queue:
    submitter: Submitter
    merit: Merit

    def send_best(self, run: Entry) -> Outcome:
        """The outcome's `reason` is about this run's file, even when another is sent."""
        submitter = self.submitter
        with submitter.turn():
            allowance, history = submitter.catch_up(), submitter.history()
            # A file that another metric judged waits on, for a run that can compare with it.
            alike = [entry for entry in [*history, run] if entry.metric == run.metric]
            waiting = {entry.run_id: entry for entry in alike if entry.run_id and entry.waiting}
            refusals = {run_id: self._refusal(entry, run, history) for run_id, entry in waiting.items()}
            worthy = [entry for run_id, entry in waiting.items() if not refusals[run_id]]
            best = max(reversed(worthy), key=self.merit.gain, default=None)
            submitter.ledger.stop_waiting([run_id for run_id, entry in waiting.items() if entry is not best])
            assert run.run_id
            outcome = refusals[run.run_id] or Outcome(False)
            if best is None:
                return outcome
            if best is not run and not outcome.reason:
                outcome = Outcome(False, reason=f"A waiting file validates better, with {best.validation_score:.5f}.")
            try:
                obstacle = IN_DOUBT if is_in_doubt(history, best.tag) else self._lack_of_quota(allowance)
                unprepared = not obstacle and not submitter.host.is_prepared(self._content(best) or b"")
                submission_id = None if obstacle or unprepared else self._send(best, allowance)
            except QuotaError as error:
                obstacle, submission_id = str(error), None
            if obstacle:
                return replace(outcome, reason=" ".join(filter(None, [outcome.reason, obstacle, _WAITS])))
        if submission_id is None:
            self._prepare(best)
            return self.send_best(run)  # that may have taken hours, in which the team may have submitted
        return replace(submitter.await_score(submission_id), reason=outcome.reason)

    def _prepare(self, entry: Entry) -> None:
        assert entry.run_id
        try:
            self.submitter.host.prepare(self._content(entry) or b"")
        except NotebookError:  # it would fail again
            self.submitter.ledger.stop_waiting([entry.run_id])
            raise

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
