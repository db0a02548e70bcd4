"""Bringing the ledger up to date from the host."""

from contextlib import suppress
from datetime import UTC, datetime

from kagglebot.errors import KagglebotError
from kagglebot.hosts.base import Host
from kagglebot.ledger.ledger import Ledger
from kagglebot.ledger.records import NEVER_ARRIVED, Status, Verdict


def sync_submissions(competition: str, host: Host, ledger: Ledger, list_lag: float) -> None:
    """`list_lag` is how many seconds the host's list may omit a submission that it has accepted."""
    asked_at, listed = datetime.now(UTC), host.submissions()
    ledger.merge(competition, listed)
    refs = {one.verdict.ref for one in listed}
    for entry in ledger.history(competition):
        if entry.submission_id is None:
            continue
        if entry.status is Status.PENDING and entry.ref and entry.ref not in refs:
            with suppress(KagglebotError):  # a new submission can briefly be a 404
                ledger.update(entry.submission_id, host.verdict(entry.ref))
        age = (asked_at - datetime.fromisoformat(entry.time)).total_seconds()
        if entry.status is Status.UNCONFIRMED and age > list_lag:
            ledger.update(entry.submission_id, Verdict(Status.FAILED, error=NEVER_ARRIVED))


def sync_standing(competition: str, host: Host, ledger: Ledger) -> None:
    """The team's rank goes on its latest scored submission, so the earlier ones keep the rank's history."""
    scored = [entry.submission_id for entry in ledger.history(competition) if entry.status is Status.COMPLETE]
    if scored and scored[-1] and (standing := host.standing()).rank:
        ledger.update(scored[-1], standing)
