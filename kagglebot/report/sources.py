"""What a report needs from outside the ledger: the data if it is on disk, and the leaderboard if it comes quickly."""

import multiprocessing
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kagglebot.errors import KagglebotError, first_line
from kagglebot.hosts.downloads import is_fetched
from kagglebot.hosts.kaggle import KaggleHost
from kagglebot.hosts.kaggle_client import KaggleClient
from kagglebot.progress import Note
from kagglebot.submitting.leaderboard import Leaderboard, keep_leaderboard, kept_leaderboard
from kagglebot.venue import Venue

if TYPE_CHECKING:
    from kagglebot.task.task import Task

PATIENCE = 3.0
"""Seconds that Kaggle has to send the leaderboard, while the other sections are worked out."""


class _Unplugged(KaggleClient):
    def call(self, *arguments: Any, **fields: Any) -> Any:
        raise KagglebotError("A report downloads no data.")


class OnDisk(Venue):
    """A venue that never calls Kaggle."""

    @classmethod
    def of(cls, venue: Venue, **changes: Any) -> "OnDisk":
        return cls(**{one.name: getattr(venue, one.name) for one in fields(venue) if one.init} | changes)

    @cached_property
    def _client(self) -> KaggleClient:
        return _Unplugged(self.competition.key, 0, 0)

    def host_metric(self) -> str | None:
        try:
            return self.host.metric_name()
        except KagglebotError:  # the files were put there by hand
            return None

    def task(self) -> "Task":
        if self.competition.is_on_kaggle and not is_fetched(self.workspace.data(self.competition.key)):
            raise KagglebotError(f"It is not on disk: `kagglebot fetch {self.address}` brings it back.")
        return self.understand(self.host_metric())


@contextmanager
def fetching_leaderboard(venue: Venue) -> Iterator[Callable[[], Leaderboard | None]]:
    """Yields a function that waits for it. Only a process can be stopped on time, whatever the network does."""
    if not venue.competition.is_on_kaggle:
        yield lambda: None
        return
    key, deadline = venue.competition.key, time.monotonic() + PATIENCE
    folder = venue.workspace.kept(key)
    with multiprocessing.get_context("spawn").Pool(1, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        refreshed = pool.apply_async(_refresh, (key, folder, venue.settings.request_timeout))

        @cache
        def wait() -> Leaderboard | None:
            try:
                refreshed.get(max(deadline - time.monotonic(), 0))
            except (KagglebotError, multiprocessing.TimeoutError) as error:
                cause = first_line(error) if str(error) else "Kaggle was slow; `kagglebot sync` waits for longer."
                venue.report(Note(f"The leaderboard was not brought up to date. {cause}"))
            return kept_leaderboard(folder)

        yield wait


def _refresh(slug: str, folder: Path, timeout: float) -> None:
    keep_leaderboard(KaggleHost(slug, folder, KaggleClient(slug, timeout, 0, tries=1)), folder)
