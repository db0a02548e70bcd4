"""The ledger as users are shown it."""

from typing import Any

from kagglebot.hosts.competition import PRACTICE, resolve
from kagglebot.ledger.ledger import Ledger
from kagglebot.ledger.records import Entry
from kagglebot.workspace import Workspace


def entries(workspace: Workspace, competition: str | None, everything: bool, last: int | None = None) -> list[Entry]:
    if competition is None and workspace.settings.exists():
        from kagglebot.settings import load_settings

        competition = load_settings(workspace).competition
    ledger = Ledger(workspace.ledger)
    found = [] if everything else ledger.history(resolve(competition, workspace).key, last)
    # With none named and none found, such as after a first practice run, all are shown.
    return ledger.history(last=last) if everything or (competition is None and not found) else found


def entry_facts(entry: Entry, workspace: Workspace) -> dict[str, Any]:
    file = str(workspace.root / entry.file) if entry.file_hash else entry.file  # only its name is known, from Kaggle
    return {**vars(entry), "file": file, "practice": entry.competition == PRACTICE}
