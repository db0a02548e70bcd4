"""Spending a budget on a recipe: stored members first, then the entries that are missing, then the search."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from kagglebot.errors import KagglebotError, NothingTrainedError
from kagglebot.progress import Note
from kagglebot.training.members import Card, Lineage, Member, Pool, Trained, shared_folds
from kagglebot.training.plans import ENOUGH_SHARED_ROWS, LeftOutError
from kagglebot.training.recipes import Entry, Recipe
from kagglebot.training.search import Search
from kagglebot.training.store import key_of
from kagglebot.training.trainer import Trainer, seed_for

_MUCH_LONGER = 1.25
"""An entry is tried again only with this many times the seconds that it had."""
_COMBINING_SHARE = 0.15


@dataclass(frozen=True)
class Delivery:
    """What another machine has just put in the store."""

    ids: set[str]
    left_out: dict[str, str]


@dataclass
class Planner:
    trainer: Trainer
    recipe: Recipe
    seed: int
    left_out: dict[str, str] = field(default_factory=dict)
    """The reason, by member."""
    delivered: Delivery | None = None
    """With one, nothing is trained here."""
    seconds: float = 0

    @property
    def pool(self) -> Pool:
        return self.trainer.pool

    def train(self) -> None:
        began = self.trainer.budget.spent
        self._train_entries(self._restore())
        if not self.pool.planned and self.recipe.fallback:
            self.recipe = self.recipe.fallback
            self._train_entries(self._restore())
        self._insist_on_a_member()
        names = [entry.name for entry in self.recipe.entries]
        self.pool.planned.sort(key=lambda member: names.index(member.name))
        for member in [member for member in self.pool.imported if not self._can_join(member)]:
            self.pool.imported.remove(member)
            self.left_out[member.name] = "it predicts too few of the validation rows"
        self.pool.found = [member for member in self.pool.found if self._can_join(member)]
        if self.pool.room:
            Search(self.trainer, self.seed, draws=not self.delivered).run()
        self.seconds = self.trainer.budget.spent - began
        self.trainer.shelf.tidy(self.pool.members)

    def missing(self) -> list[Entry]:
        """Those that `train` would not find in the store."""
        shelf, missing = self.trainer.shelf, []
        cards = shelf.cards()
        for entry in self.recipe.entries:
            card = self._own_card(entry, cards)
            if not entry.obstacle and (not card or self._is_outgrown(card, entry) or not shelf.member(card)):
                missing.append(entry)
        return missing

    def drop(self, reasons: dict[str, str]) -> None:
        """Leave out these members after all, with their kin."""
        pool = self.pool
        origins = {one.card.lineage.origin: reasons[one.name] for one in pool.trained if one.name in reasons}
        for member in [one for one in pool.planned if one.card.lineage.origin in origins]:
            self._leave_out(member.name, origins[member.card.lineage.origin])
        pool.planned, pool.found = (
            [one for one in members if one.card.lineage.origin not in origins] for members in (pool.planned, pool.found)
        )
        self._insist_on_a_member()

    def lineage(self, entry: Entry) -> Lineage:
        task, model = self.trainer.runner.task, entry.model
        facts = [entry.name, entry.folds, model.name, model.version, model.model_dump(mode="json")]
        shares = sum(one.share for one in self.recipe.entries if not one.obstacle)
        return Lineage(
            origin=key_of([task.data_hash, task.metric.needs if task.metric.own else task.metric.name, *facts]),
            seed=seed_for(entry.name, self.seed if entry.seed is None else entry.seed),
            allowance=self.trainer.budget.seconds * entry.share / shares,
        )

    def _insist_on_a_member(self) -> None:
        if not self.pool.planned:
            reasons = " ".join(f"{name}: {reason}." for name, reason in self.left_out.items())
            raise NothingTrainedError(f"Nothing could be trained. {reasons}")

    def _own_card(self, entry: Entry, cards: list[Card]) -> Card | None:
        wanted = self.lineage(entry)
        own = [
            card
            for card in cards
            if (card.lineage.origin, card.lineage.seed, card.lineage.number) == (wanted.origin, wanted.seed, 0)
        ]
        return max(own, key=lambda card: (not self._is_outgrown(card, entry), card.lineage.allowance), default=None)

    def _restored(self, card: Card, entry: Entry) -> Trained:
        member = self.trainer.restore(card, type(entry.model))
        return replace(member, reused=False) if self.delivered and card.id in self.delivered.ids else member

    def _restore(self) -> dict[Entry, Trained | None]:
        """Fill the pool from the store. Returns the entries to train, each with any member that it has outgrown."""
        trainer, cards = self.trainer, self.trainer.shelf.cards()
        pending: dict[Entry, Trained | None] = {}
        others: list[tuple[Card, Entry]] = []
        for entry in self.recipe.entries:
            if entry.obstacle:
                self._leave_out(entry.name, entry.obstacle)
                continue
            best, origin = self._own_card(entry, cards), self.lineage(entry).origin
            others += [(card, entry) for card in cards if card.lineage.origin == origin and card is not best]
            member = None
            if best and (trainer.left() > 0 or not self.pool.planned):
                with suppress(LeftOutError):
                    member = self._restored(best, entry)
            if member and not self._is_outgrown(member.card, entry):
                self.pool.planned.append(member)
            else:
                pending[entry] = member
        if self.recipe.grow:
            seconds = min(_COMBINING_SHARE * trainer.budget.seconds, trainer.left(searching=True))
            self.pool.room = max(int(seconds / trainer.seconds_to_combine), 0)
        for card, entry in sorted(others, key=lambda pair: pair[0].lineage.number):
            if not self.pool.room or trainer.left() < 0:
                break
            with suppress(LeftOutError):
                self.pool.found.append(self._restored(card, entry))
        if reused := sum(member.reused for member in self.pool.trained):
            trainer.report(Note(f"Members reused from earlier runs: {reused}."))
        return pending

    def _train_entries(self, pending: dict[Entry, Trained | None]) -> None:
        for place, (entry, outgrown) in enumerate(pending.items()):
            # Time that a member leaves unused passes to those after it.
            left = self.trainer.left()
            allowance = left * entry.share / sum(later.share for later in list(pending)[place:])
            try:
                member = self._train(entry, allowance, (left - allowance) / 2 if self.recipe.keep_all else 0)
            except LeftOutError as reason:
                if outgrown:
                    self.pool.planned.append(outgrown)
                else:
                    self._leave_out(entry.name, str(reason))
                continue
            self.pool.planned.append(member)
            if outgrown and self.pool.room:
                self.pool.found.insert(0, outgrown)
            if member.was_cut:
                self.trainer.report(
                    Note(f"{entry.name} ran slower than measured, and was cut short to keep the budget.")
                )

    def _train(self, entry: Entry, allowance: float, owed: float) -> Trained:
        if self.delivered:
            raise LeftOutError(self.delivered.left_out.get(entry.name, "the notebook did not train it"))
        lineage, shelf, began = self.lineage(entry), self.trainer.shelf, self.trainer.budget.spent
        dispensable = self.recipe.grow and bool(self.pool.planned) and not self.recipe.keep_all
        had, reason = shelf.notebook.failures.get(lineage.origin, (0, ""))
        if dispensable and reason and allowance < _MUCH_LONGER * had:
            raise LeftOutError(reason)
        try:
            return self.trainer.train(entry, lineage, allowance, owed, dispensable)
        except LeftOutError as failure:
            if dispensable and self.trainer.budget.spent - began > 1:  # a missing library fails at once, and is mended
                shelf.notebook.failures[lineage.origin] = (allowance, str(failure))
                shelf.save_notebook()
            raise

    def _leave_out(self, name: str, reason: str) -> None:
        if self.recipe.keep_all:
            raise KagglebotError(f"Recipe {self.recipe.name} needs its member {name}, but {reason}.")
        self.left_out[name] = reason
        self.trainer.report(Note(f"Left out {name}: {reason}."))

    def _is_outgrown(self, card: Card, entry: Entry) -> bool:
        faster = entry.model.uses_accelerator and card.run_device == "cpu" != self.trainer.runner.device
        return faster or self.lineage(entry).allowance >= _MUCH_LONGER * card.lineage.allowance

    def _can_join(self, member: Member) -> bool:
        """Not if it is there already, or would leave too few rows to compare the members on."""
        if member.card.id in {one.card.id for one in self.pool.planned}:
            return False
        rows = sum(len(member.results[fold].validation) for fold in member.folds)
        shared = set(shared_folds(self.pool.planned))
        return (rows >= ENOUGH_SHARED_ROWS and 0 in shared) or shared <= set(member.folds)
