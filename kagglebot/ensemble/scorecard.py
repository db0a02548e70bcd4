"""A run's validation answers, in the form that a later run is compared with, row by row."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from kagglebot.arrays import Array
from kagglebot.ensemble.combiners import Vote
from kagglebot.ensemble.held_out import HeldOut
from kagglebot.ensemble.selection import Combination
from kagglebot.task.target import Target

_RESAMPLES = 200


@dataclass(frozen=True)
class Lead:
    gain: float
    noise: float
    rival: float
    """The rival's own gain."""

    @property
    def is_clear(self) -> bool:
        return self.gain > 2 * self.noise + 1e-12

    @property
    def is_tie(self) -> bool:
        return abs(self.gain) <= 2 * self.noise


@dataclass(frozen=True, eq=False)
class Scorecard:
    rows: Array
    """The training rows on which the answers are not flattered."""
    answers: list[Array]
    """For each target."""
    log_losses: Array
    """Each row's, if the metric is accuracy and there are probabilities; otherwise empty."""

    @classmethod
    def of(cls, combination: Combination, rows: Array) -> Self:
        """`rows` are the training rows that the combination's evidence covered."""
        held_out, trusted, log_losses = combination.held_out, combination.trusted, np.zeros(0)
        voted = isinstance(combination.deciders[0].rule, Vote)  # a tally is no probability
        if held_out.targets[0].metric.name == "accuracy" and not voted:
            own = zip(held_out.targets, held_out.predictions, strict=True)
            chances = [predictions[trusted, target.truth[trusted]] for target, predictions in own]
            log_losses = -np.log(np.clip(chances, 1e-6, 1)).mean(axis=0)
        return cls(rows[trusted], [one[trusted] for one in held_out.answers], log_losses)

    @classmethod
    def unpack(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as stored:
            answers = [stored[f"arr_{place}"] for place in range(len(stored) - 2)]
            return cls(stored["rows"], answers, stored["log_losses"])

    def pack(self) -> bytes:
        packed = io.BytesIO()
        np.savez(packed, *self.answers, rows=self.rows, log_losses=self.log_losses)
        return packed.getvalue()

    def beats(self, rival: "Scorecard", targets: Sequence[Target]) -> bool:
        """By over two standard errors, on the rows that both have. A tie in accuracy goes to log loss."""
        rows, here, there = np.intersect1d(self.rows, rival.rows, return_indices=True)
        if len(rows) < 2:
            return False
        lead = self.lead(rival, targets, rows)
        if lead.is_tie and len(self.log_losses) and len(rival.log_losses):
            saved = rival.log_losses[there] - self.log_losses[here]
            return bool(saved.mean() > 2 * saved.std(ddof=1) / len(rows) ** 0.5 + 1e-12)
        return lead.is_clear

    def lead(self, rival: "Scorecard", targets: Sequence[Target], rows: Array, resamples: int = _RESAMPLES) -> Lead:
        """On these rows, in order, which both have."""
        own, other = (card._held_out(targets, rows) for card in (self, rival))
        every = np.arange(len(rows))
        return Lead(own.gain(every) - other.gain(every), own.noise(every, other, resamples), other.gain(every))

    def _held_out(self, targets: Sequence[Target], rows: Array) -> HeldOut:
        places = np.intersect1d(self.rows, rows, return_indices=True)[1]
        return HeldOut([target.at(rows) for target in targets], [one[places] for one in self.answers], [])
