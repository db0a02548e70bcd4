"""A run's members as the ledger recorded them, with what the store still has of them."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from kagglebot.ledger.records import Entry
from kagglebot.report.dossier import Dossier
from kagglebot.training.members import Card, Member
from kagglebot.training.shelf import Shelf


@dataclass(frozen=True)
class Recorded:
    name: str
    model: str
    weight: float
    validation_score: float
    seconds: float
    folds: list[int]
    searched: bool
    card: Card | None
    shelf: Shelf

    @cached_property
    def stored(self) -> Member | None:
        return self.shelf.member(self.card) if self.card else None


def members_of(dossier: Dossier, run: Entry) -> list[Recorded]:
    """The weightiest first."""
    workspace, key, members = dossier.venue.workspace, run.competition, []
    trained, imported = Shelf(workspace.runs(key)), Shelf(workspace.imported(key))
    ended = datetime.fromisoformat(run.time).timestamp()
    cards = {
        trained: [card for card in trained.cards() if card.basis == run.basis],
        imported: [card for card in imported.cards() if card.trained_at <= ended + 0.001],  # or it has been replaced
    }
    for one in dossier.details(run).get("members", []):
        shelf = imported if one["model"] == "imported" else trained
        own = (
            card
            for card in cards[shelf]
            if one["name"] in (card.name, f"{card.name}@{card.id[:4]}")
            and (card.params, card.lineage.seed) == (one["params"], one.get("seed", card.lineage.seed))
        )
        facts = {name: one[name] for name in ("name", "model", "weight", "validation_score", "seconds", "folds")}
        members.append(Recorded(**facts, searched=one.get("searched", False), card=next(own, None), shelf=shelf))
    return sorted(members, key=lambda one: (-abs(one.weight), -(dossier.sign or 0) * one.validation_score))
