"""What `inspect` says. It is kept until a file or a setting changes, so that asking again reads no data."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from kagglebot.own_code import is_import_path
from kagglebot.venue import Venue
from kagglebot.walking import files_under
from kagglebot.workspace import make_private, write_atomically


def inspect(venue: Venue) -> dict[str, Any]:
    hints, file = venue.hints, venue.workspace.decoded(venue.competition.key) / "inspected.json"
    sources = [venue.fetch(), *map(Path, venue.extra_places() or ()), Path(__file__).with_name("task")]
    sources += [hints.root / hints.folds] if hints.folds else []
    files = (one for source in sources for one in files_under(source))
    stamps = sorted((path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns) for path, facts in files)
    key = hashlib.sha256(repr((venue.host.metric_name(), hints, stamps)).encode(errors="replace")).hexdigest()
    if not is_import_path(hints.metric or ""):  # whose code may have changed
        with suppress(OSError, ValueError, KeyError):
            return json.loads(file.read_bytes())[key]
    found = _understood(venue)
    with suppress(OSError):  # looking at a competition needs no writable folder
        make_private(file.parent)
        write_atomically(file, json.dumps({key: found}).encode())
    return found


def _understood(venue: Venue) -> dict[str, Any]:
    from kagglebot.task.drift import with_drift

    task = with_drift(venue.task())
    return {
        "competition": venue.competition.key,
        "kind": task.kind,
        "metric": task.metric.name,
        "id": task.sample.header[0],
        "targets": [{"name": one.name, "columns": one.columns, "classes": one.classes} for one in task.targets],
        "findings": [{"topic": one.topic, "conclusion": one.conclusion, "reason": one.reason} for one in task.findings],
    }
