"""Working out the sections, and setting them in one page."""

from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from kagglebot import __version__
from kagglebot.hosts.competition import label
from kagglebot.report import section
from kagglebot.report.dossier import Dossier
from kagglebot.report.ensemble import ensemble
from kagglebot.report.importance import Importance, importance
from kagglebot.report.mistakes import mistakes
from kagglebot.report.picks import picks
from kagglebot.report.section import Section
from kagglebot.report.shift import shift
from kagglebot.report.standing import standing
from kagglebot.report.trend import trend
from kagglebot.report.trust import trust
from kagglebot.task.table import Table

QUESTIONS = {
    "trend": "Am I improving?",
    "standing": "Where do I stand?",
    "trust": "Can I trust my validation?",
    "picks": "Which two should I pick as final?",
    "ensemble": "What is in the ensemble?",
    "mistakes": "Where is it wrong?",
    "importance": "Which columns matter?",
    "shift": "Does test look like train?",
}
"""By the name of each section's module and template, in the page's order."""
_NARROW = (("trend", "standing", "trust", "picks"), ("importance", "shift"))
_WORDS = (section.score, section.amount, section.share, section.counted, section.duration, section.file_name)


def sections_of(dossier: Dossier) -> dict[str, Section]:
    found, task = {"ensemble": ensemble(dossier), "mistakes": mistakes(dossier)}, dossier.task
    if task and isinstance(task.features, Table):
        found["importance"] = weighed = importance(task, task.features)
        found["shift"] = shift(task, task.features, list(weighed.rises) if isinstance(weighed, Importance) else [])
    # These come last, to give the leaderboard time to arrive.
    found |= {"trend": trend(dossier), "trust": trust(dossier), "picks": picks(dossier)}
    if dossier.venue.competition.is_on_kaggle:
        found["standing"] = standing(dossier)
    return {name: found[name] for name in QUESTIONS if name in found}


def render(dossier: Dossier, sections: dict[str, Section], notes: list[str]) -> bytes:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {word.__name__: word for word in _WORDS}
    templates.tests["detailed"] = _is_detailed
    page = templates.get_template("page.html").render(
        dossier=dossier,
        title=label(dossier.venue.competition.key),
        sections=sections,
        paired=_paired(sections),
        questions=QUESTIONS,
        notes=notes,
        now=datetime.now(UTC),
        version=__version__,
    )
    return page.encode(errors="replace")  # a file's name need not be UTF-8


def _is_detailed(section: object) -> bool:
    return isinstance(section, Section) and type(section) is not Section


def _paired(sections: dict[str, Section]) -> list[str]:
    """Those that stand two to a row on a wide screen. One that is a bare sentence would leave half a row empty."""
    groups = [[name for name in group if _is_detailed(sections.get(name))] for group in _NARROW]
    return [name for group in groups for name in group[: len(group) // 2 * 2]]
