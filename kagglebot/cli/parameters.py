"""What several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from kagglebot.venue import Venue

COMPETITION_HELP = (
    "A slug, a Kaggle URL, a local folder or practice-digits. Default: kagglebot.toml's, or digit-recognizer."
)
Competition = Annotated[str | None, typer.Argument(help=COMPETITION_HELP, show_default=False)]
CompetitionOption = Annotated[str | None, typer.Option("--competition", "-c", help=COMPETITION_HELP)]
Metric = Annotated[str | None, typer.Option(help="Such as auc or rmse. Default: Kaggle's, or the usual for the form.")]
Target = Annotated[list[str] | None, typer.Option(help="Train's column to predict. Repeat it for several.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]


@contextmanager
def opened(competition: str | None, metric: str | None = None, target: list[str] | None = None) -> Iterator["Venue"]:
    """In the current folder, with progress shown."""
    from kagglebot.cli.progress import progress_display
    from kagglebot.venue import Venue

    with progress_display() as report:
        yield Venue.open(Path.cwd(), competition, report, metric, target)
