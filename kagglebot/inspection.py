"""What `inspect` says. Asking again loads no heavy library."""

from functools import partial
from typing import Any

from kagglebot.venue import Venue


def inspect(venue: Venue) -> dict[str, Any]:
    venue.fetch()
    return venue.remembered(venue.host.metric_name()).get("inspected", partial(_understood, venue))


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
