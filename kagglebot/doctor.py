"""Checking what an unattended run needs, and saying how to mend it."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from kagglebot.errors import KagglebotError
from kagglebot.hosts.kaggle import KaggleHost
from kagglebot.hosts.kaggle_client import CREDENTIALS
from kagglebot.hosts.kaggle_faults import NO_CREDENTIALS
from kagglebot.models.devices import choose_device
from kagglebot.options import Device
from kagglebot.venue import Venue

_ENOUGH_GIGABYTES, _LEAST_GIGABYTES = 5, 0.5
State = Literal["ok", "warning", "failed", "skipped"]


@dataclass(frozen=True)
class Check:
    name: str
    state: State
    detail: str


def examine(venue: Venue) -> list[Check]:
    checks: list[Check] = []
    if isinstance(host := venue.host, KaggleHost):
        on_kaggle: dict[str, Callable[[], tuple[State, str]]] = {
            "credentials": lambda: _credentials(host),
            "rules": lambda: _rules(venue),
            "quota": lambda: _quota(venue),
        }
        for name, check in on_kaggle.items():
            blocked = any(one.state == "failed" for one in checks)
            checks.append(Check(name, "skipped", "Mend the above first.") if blocked else _attempt(name, check))
    else:
        checks.append(_attempt("files", lambda: ("ok", f"They are in {venue.fetch()}; no Kaggle account is needed.")))
    local = {"disk": lambda: _disk(venue), "ledger": lambda: _ledger(venue), "device": _device}
    return checks + [_attempt(name, check) for name, check in local.items()]


def _attempt(name: str, check: Callable[[], tuple[State, str]]) -> Check:
    try:
        return Check(name, *check())
    except (KagglebotError, OSError) as error:
        return Check(name, "failed", str(error))


def _credentials(host: KaggleHost) -> tuple[State, str]:
    if place := host.client.stale_token():
        return "failed", (
            f"The token in {place} is stale, and the client would send it even beside a good key. "
            "Remove it, or replace it with a new one from https://www.kaggle.com/settings/api."
        )
    try:
        user = host.client.user()
    except KagglebotError as error:
        empty = [name for name in CREDENTIALS if not os.environ.get(name, "unset").strip()]
        if empty and str(error) == NO_CREDENTIALS:
            return "failed", f"Set but empty, as a missing repository secret is: {', '.join(empty)}.\n{error}"
        raise
    host.standing()  # a key is checked only by a real call
    return "ok", f"Kaggle knows you as {user}."


def _rules(venue: Venue) -> tuple[State, str]:
    venue.host.takes_submissions()
    venue.seconds_to_deadline()
    deadline = venue.host.deadline()
    return "ok", "They are accepted." + (f" The deadline is {deadline:%Y-%m-%d %H:%M} UTC." if deadline else "")


def _quota(venue: Venue) -> tuple[State, str]:
    if (allowance := venue.host.allowance()) is None:
        return "warning", "Kaggle did not say how many submissions are left. With `reserve` set, `run` sends none."
    left, reserve = f"Submissions left today: {allowance.left}.", venue.settings.reserve
    if allowance.left > reserve:
        return "ok", left
    kept = f" `reserve` in kagglebot.toml keeps {reserve} for you." if reserve else ""
    return "warning", f"{left}{kept} A run's file waits until there are more, at 00:00 UTC."


def _disk(venue: Venue) -> tuple[State, str]:
    root = venue.workspace.root
    if not os.access(root, os.W_OK):
        return "failed", f"{root} cannot be written to. Change its permissions, or work in another folder."
    free = shutil.disk_usage(root).free / 1e9
    if free >= _ENOUGH_GIGABYTES:
        return "ok", f"{free:.0f} GB is free."
    state: State = "warning" if free >= _LEAST_GIGABYTES else "failed"
    return state, f"Only {free:.1f} GB is free. Make room; deleting data/ or runs/ costs only time."


def _ledger(venue: Venue) -> tuple[State, str]:
    return "ok", f"Entries for this competition: {len(venue.ledger.history(venue.competition.key))}."


def _device() -> tuple[State, str]:
    if (device := choose_device(Device.AUTO)) == "cpu" and shutil.which("nvidia-smi"):
        return (
            "warning",
            "An NVIDIA driver is installed, but PyTorch finds no GPU. If there is one, install its CUDA build.",
        )
    return "ok", f"Training uses {device}."
