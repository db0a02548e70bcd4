"""Whether a run's file is worth a submission. Only validation has a say, never the public score."""

import math
from dataclasses import dataclass

from kagglebot.ledger.records import Bar, Entry, Status
from kagglebot.submitting.kept import Kept
from kagglebot.task.task import Task


@dataclass(frozen=True)
class Merit:
    task: Task
    kept: Kept

    def gain(self, entry: Entry) -> float:
        assert entry.validation_score is not None
        return self.task.metric.sign * entry.validation_score

    def objection(self, run: Entry, bar: str | None, history: list[Entry]) -> str | None:
        sent = (Status.PENDING, Status.COMPLETE, Status.UNCONFIRMED)
        rivals = [one for one in history if one.basis == run.basis and one.tag != run.tag and one.status in sent]
        # Every one of them, because a tie-break can put a later entry ahead of one with a higher score.
        for rival in sorted(rivals, key=self.gain, reverse=True):
            had = f"an accepted file, which had {rival.validation_score:.5f}."
            # A script's bytes also change with kagglebot's version, so they cannot tell.
            if run.file.endswith(".py") and math.isclose(self.gain(run), self.gain(rival), rel_tol=1e-5):
                return f"It validates exactly as {had}"
            if bar == Bar.BETTER and not self._beats(run, rival):
                return f"It does not validate clearly better than {had}"
            # A rival that is known only from its description has the same rows, and so about the same noise.
            noise = math.hypot(run.validation_noise or 0, rival.validation_noise or run.validation_noise or 0)
            if bar != Bar.BETTER and self.gain(rival) - self.gain(run) > 2 * noise:
                return f"It validates clearly worse than {had}"
        return None

    def _beats(self, run: Entry, rival: Entry) -> bool:
        own, theirs = self.kept.scorecard(run), self.kept.scorecard(rival)
        if own and theirs:
            return own.beats(theirs, self.task.targets)
        # The rival's predictions went with a cache. Scores alone can show only a large gain, so the best run that
        # came close stands in for it.
        lead, noise = self.gain(run) - self.gain(rival), run.validation_noise or 0
        if not own or abs(lead) > noise:
            return lead > noise
        stand_in = self.kept.scorecard(rival, "stand-in")
        ahead = bool(stand_in and own.beats(stand_in, self.task.targets))
        if ahead and lead > 0:
            return True
        if ahead or not stand_in:
            self.kept.keep_scorecard(rival, own, "stand-in")
        return False
