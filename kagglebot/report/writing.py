"""`report`: from a venue to a written page."""

from dataclasses import replace
from pathlib import Path

from kagglebot.errors import InputError
from kagglebot.hosts.competition import DEFAULT, label
from kagglebot.ledger.ledger import Ledger
from kagglebot.progress import Advance, Note
from kagglebot.report.sources import fetching_leaderboard
from kagglebot.results import ReportResult
from kagglebot.settings import load_settings
from kagglebot.task.findings import listed
from kagglebot.venue import Venue
from kagglebot.workspace import Workspace, make_private, write_atomically

_SIGNATURE = b'<meta name="generator" content="kagglebot '


def default_competition(workspace: Workspace) -> str | None:
    """If none is set and the usual one has no history, such as after a first practice run, the latest that has."""
    if load_settings(workspace).competition:
        return None
    recorded = [key for key in Ledger(workspace.ledger).competitions() if "@" not in key]  # a key gives no folder
    return recorded[0] if recorded and DEFAULT not in recorded else None


def write_report(venue: Venue, file: Path | None = None) -> ReportResult:
    key, notes = venue.competition.key, []
    private = venue.workspace.runs(key)
    destination = _checked(file or private / "report.html")
    if not (history := venue.ledger.history(key)):
        others = listed([label(one) for one in venue.ledger.competitions()])
        raise InputError(
            f"Nothing is recorded for {label(key)} yet. Start with `kagglebot run {venue.address}`"
            + f", or fetch its submissions with `kagglebot sync {key}`" * venue.competition.is_on_kaggle
            + (f". The ledger has {others}." if others else ".")
        )

    def note(event: Note | Advance) -> None:
        if isinstance(event, Note):
            notes.append(event.text)

    noting = replace(venue, report=note)
    with fetching_leaderboard(noting) as leaderboard:
        # Their libraries load while Kaggle answers.
        from kagglebot.report.dossier import gather
        from kagglebot.report.mistakes import Mistakes
        from kagglebot.report.page import QUESTIONS, render, sections_of
        from kagglebot.report.picks import Picks

        dossier = gather(noting, history, leaderboard)
        sections = sections_of(dossier)
        page = render(dossier, sections, notes)
    if file is None:
        make_private(private)
    destination.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(destination, page)
    picks, mistakes = sections["picks"], sections["mistakes"]
    return ReportResult(
        competition=key,
        practice=venue.competition.is_practice,
        file=str(destination),
        answers={QUESTIONS[name]: section.answer for name, section in sections.items()},
        picks=picks.picks if isinstance(picks, Picks) else [],
        notes=notes,
        holds_data=isinstance(mistakes, Mistakes) and bool(mistakes.examples),
    )


def _checked(file: Path) -> Path:
    """A slip of the hand must not cost the ledger, a submission or the user's own page."""
    file = file.expanduser().resolve()
    if file.is_dir() or file.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{file} is not an .html file. Name one, as in --output report.html.")
    if file.exists() and not _is_replaceable(file):
        raise InputError(f"{file} exists and is not a report, so it was left as it is. Name another with --output.")
    return file


def _is_replaceable(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as opened:
        start = opened.read(500)
    return not start or _SIGNATURE in start
