"""Turning what a user typed into one competition."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from kagglebot.errors import InputError
from kagglebot.workspace import Workspace

DEFAULT = "digit-recognizer"
PRACTICE = "practice-digits"
_SLUG = r"[A-Za-z0-9][A-Za-z0-9_-]*"


@dataclass(frozen=True)
class Competition:
    key: str
    """Names it in the ledger and the workspace: a slug, or a local folder's name and a hash of its path."""
    folder: Path | None = None

    @property
    def is_practice(self) -> bool:
        return self.key == PRACTICE

    @property
    def is_on_kaggle(self) -> bool:
        return not (self.folder or self.is_practice)


def label(key: str) -> str:
    """A competition's name as shown to users, so that a local score never passes for Kaggle's."""
    if key == PRACTICE:
        return f"{key} (practice)"
    return f"{key} (local)" if "@" in key else key


def score_kind(key: str) -> str:
    """What to call the score that a competition's host gives."""
    return "practice" if key == PRACTICE else "local" if "@" in key else "public"


def resolve(text: str | None, workspace: Workspace) -> Competition:
    if text is None:
        return Competition(DEFAULT)
    text = text.strip()
    if re.match(r"https?://|(www\.)?kaggle\.com/", text, re.IGNORECASE):
        return _from_url(text)
    if re.fullmatch(_SLUG, text):
        if (workspace.root / text).is_dir():
            other = "rename the folder" if text == PRACTICE else f"https://www.kaggle.com/competitions/{text}"
            raise InputError(f"{text!r} is also a folder here. Write ./{text} for the folder; otherwise: {other}")
        return Competition(text.lower())
    if not text:
        raise InputError("The competition is empty. Give a slug, a Kaggle URL or a folder.")
    folder = (workspace.root / Path(text).expanduser()).resolve()
    place = hashlib.sha256(workspace.shorten(folder).encode(errors="surrogateescape")).hexdigest()[:8]
    name = re.sub(r"[^\w-]+", "-", folder.name)[:60].strip("-") or "folder"
    return Competition(f"{name}@{place}", folder)


def _from_url(text: str) -> Competition:
    url = urlsplit(text if "://" in text else f"https://{text}")
    match = re.match(rf"/(?:competitions|c)/({_SLUG})(?:/|$)", url.path)
    if url.hostname not in {"kaggle.com", "www.kaggle.com"} or not match:
        raise InputError(
            f"{text} is not a competition's address, such as https://www.kaggle.com/competitions/{DEFAULT}"
        )
    return Competition(match[1].lower())
