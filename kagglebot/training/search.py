"""Spending the time that a recipe leaves: new seeds of the members that help, then settings drawn around them.

The blend's weights steer it, fitted without the audit rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from kagglebot.ensemble.selection import blend_weights
from kagglebot.progress import Advance, Note
from kagglebot.training.members import Lineage, Member, Trained, shared_folds, shared_rows
from kagglebot.training.plans import LeftOutError
from kagglebot.training.recipes import Entry
from kagglebot.training.trainer import Trainer, seed_for
from kagglebot.training.variation import as_asked, drawn_around

MOST_FOUND = 24
_MOST_BYTES = 1e9
_DRAWS_A_ROUND = 4
_MOST_MISSES = 4
_LEAST_ROWS = 20
_WORTH_RESEEDING = 0.1
_CURIOSITY = 0.1
"""The weight that all members share as parents, whatever the blend makes of them."""


@dataclass
class Search:
    trainer: Trainer
    seed: int
    draws: bool = True
    """Otherwise it only prunes."""
    _misses: int = 0
    _began: float | None = None

    def run(self) -> None:
        pool, task = self.trainer.pool, self.trainer.runner.task
        audit = task.split.audit[np.isin(task.split.folds, shared_folds(pool.members))]
        if min(audit.sum(), (~audit).sum()) < _LEAST_ROWS:
            pool.found.clear()
            return
        while self._affordable(pool.trained) or len(pool.found) > pool.room:
            weights = self._weights()
            self._prune(weights)
            for _ in range(_DRAWS_A_ROUND):
                if parents := self._affordable([member for member in pool.trained if member in weights]):
                    self._draw({member: weights[member] for member in parents})
        if len(pool.found) > MOST_FOUND:  # of runs that had no time to search
            self._prune(self._weights())
        if self._began is not None:
            self.trainer.report(Advance("search", 1))

    def _affordable(self, members: list[Trained]) -> list[Trained]:
        """Those whose like there is time to train."""
        left = self.trainer.left(searching=True) if self.draws and self._misses < _MOST_MISSES else 0
        return [member for member in members if max(0.7 * member.card.seconds, 1.1) < left]

    def _weights(self) -> dict[Member, float]:
        members, task = self.trainer.pool.members, self.trainer.runner.task
        shared = shared_rows(members, task)
        seen = np.flatnonzero(~task.split.audit[shared.rows])
        return dict(zip(members, blend_weights([one.at(seen) for one in shared.evidence]), strict=True))

    def _prune(self, weights: dict[Member, float]) -> None:
        """Make room for a round. Of members that help equally little, the oldest go."""
        pool = self.trainer.pool
        size = sum(job.validation.nbytes + job.test.nbytes for job in pool.planned[0].results.values())
        most = int(np.clip(_MOST_BYTES / size - len(pool.planned), _DRAWS_A_ROUND + 2, MOST_FOUND)) - _DRAWS_A_ROUND
        ranked = sorted(pool.found, key=weights.__getitem__)[::-1]
        self.trainer.shelf.remove([member.card for member in ranked[most:] if member.card.lineage.number])
        # Other runs' own members stay in the store, as do those that only this budget has no room for.
        pool.found = [member for member in pool.found if member in ranked[: min(most, pool.room)]]

    def _draw(self, weights: dict[Trained, float]) -> None:
        trainer, pool, notebook = self.trainer, self.trainer.pool, self.trainer.shelf.notebook
        notebook.draws = number = 1 + max(notebook.draws, *(member.card.lineage.number for member in pool.members))
        unseeded = [
            member
            for member, weight in weights.items()
            if weight >= _WORTH_RESEEDING
            and member.model.uses_seed
            and member.card.lineage.origin not in notebook.reseeded
        ]
        if unseeded:
            parent = max(unseeded, key=weights.__getitem__)
            notebook.reseeded.add(parent.card.lineage.origin)
            model = as_asked(parent)
        else:
            random, odds = np.random.default_rng([self.seed, number]), np.array(list(weights.values()))
            odds = (odds + _CURIOSITY / len(odds)) / np.sqrt([1 + member.card.seconds for member in weights])
            parent = list(weights)[random.choice(len(odds), p=odds / odds.sum())]
            model = drawn_around(parent, random)
        trainer.shelf.save_notebook()  # first, so that a draw which kills the process is not repeated

        name, folds = f"{parent.name.split('#')[0]}#{number}", shared_folds(pool.members)
        allowance = self._allowance(parent)
        lineage = Lineage(
            origin=parent.card.lineage.origin, seed=seed_for(name, self.seed), allowance=allowance, number=number
        )
        try:
            entry = Entry(name, model, folds=len(folds), searched=True)
            member = replace(trainer, report=self._report).train(entry, lineage, allowance)
        except LeftOutError:
            self._misses += 1
            return
        if member.was_cut or not set(folds) <= set(member.folds):
            trainer.shelf.remove([member.card])
            self._misses += 1
        else:
            pool.found.append(member)
            self._misses = 0

    def _allowance(self, parent: Trained) -> float:
        """A cheap parent's child gets more time, which buys a lower learning rate or more epochs."""
        wanted = max(parent.card.seconds, self.trainer.budget.seconds / 6)
        left = 0.95 * self.trainer.left(searching=True)
        return left if left < 1.5 * wanted else wanted

    def _report(self, event: Note | Advance) -> None:
        """One bar for the whole search, which can train hundreds of members."""
        budget = self.trainer.budget
        if self._began is None:
            self._began = budget.spent
        self.trainer.report(
            Advance("search", min((budget.spent - self._began) / (budget.seconds - self._began), 0.999))
        )
