"""Where a workflow installs kagglebot from. The name is not ours on any package index, so it is a git commit."""

import json
import re
import subprocess
from importlib import metadata
from pathlib import Path

from kagglebot.errors import InputError

_PINNED = re.compile(r"git\+(https://|ssh://(git@)?|file://)[\w.~%:/+-]+@[0-9a-f]{40}", re.ASCII)
_CHECKOUT = Path(__file__).parents[2]


def checked(source: str) -> str:
    if not _PINNED.fullmatch(source):
        raise InputError("--source must be git+https://HOST/PATH@COMMIT, with a whole commit hash and no password.")
    return source


def own_source() -> str | None:
    """The commit that this copy was installed or is run from, if that is known."""
    try:
        installed = json.loads(metadata.distribution("kagglebot").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        installed = {}
    if (_CHECKOUT / ".git").exists() and (_CHECKOUT / "ensembles").is_dir():
        return pinned(_git("remote", "get-url", "origin") or str(_CHECKOUT), _git("rev-parse", "HEAD"))
    return pinned(installed["url"], installed["vcs_info"]["commit_id"]) if "vcs_info" in installed else None


def pinned(url: str, commit: str) -> str | None:
    """Over HTTPS, because a runner has no SSH key, and without the login, because the workflow is committed."""
    if Path(url).is_absolute():
        url = Path(url).as_uri()
    url = re.sub(
        r"^(?:https?://(?:[^/]*@)?|ssh://(?:[^/]*@)?|[\w.-]+@)([\w.-]+(?::\d+(?=/))?)[:/]", r"https://\1/", url
    )
    source = f"git+{url}@{commit}"
    return source if _PINNED.fullmatch(source) else None


def _git(*arguments: str) -> str:
    try:
        return subprocess.run(["git", "-C", _CHECKOUT, *arguments], capture_output=True, text=True).stdout.strip()
    except FileNotFoundError:
        return ""
