"""The commands. Each imports what it needs when it runs, so that --help and `ledger` are instant."""

import gc
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import kagglebot
from kagglebot.cli import output
from kagglebot.errors import InputError, KagglebotError
from kagglebot.ledger.records import Entry
from kagglebot.options import Combine, Device, RunOptions, parse_duration
from kagglebot.workspace import Workspace

app = typer.Typer(
    help="A Kaggle autopilot: fetch, train, vote, submit, record.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # they can print local variables, and so credentials
    rich_markup_mode=None,
)

_COMPETITION = (
    "A slug, a Kaggle URL, a local folder or practice-digits. Default: kagglebot.toml's, or digit-recognizer."
)
Competition = Annotated[str | None, typer.Argument(help=_COMPETITION, show_default=False)]
Metric = Annotated[str | None, typer.Option(help="Such as auc or rmse. Default: Kaggle's, or the usual for the form.")]
Target = Annotated[list[str] | None, typer.Option(help="Train's column to predict. Repeat it for several.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]


@app.command()
def fetch(competition: Competition = None, as_json: Json = False) -> None:
    """Download and unpack a competition's files, once."""
    from kagglebot.cli.progress import progress_display
    from kagglebot.venue import Venue

    with progress_display() as report:
        venue = Venue.open(Path.cwd(), competition, report)
        folder = venue.fetch()
    if as_json:
        output.print_json({"competition": venue.competition.key, "folder": str(folder)})
    else:
        output.print_fetched(venue.competition.key, folder)


@app.command()
def inspect(
    competition: Competition = None, metric: Metric = None, target: Target = None, as_json: Json = False
) -> None:
    """Say what was understood of a competition, and why."""
    from kagglebot.cli.progress import progress_display
    from kagglebot.venue import Venue

    with progress_display() as report:
        venue = Venue.open(Path.cwd(), competition, report, metric, target)
        venue.fetch()
        task = venue.understand(venue.host.metric_name())
    if as_json:
        output.print_json(output.task_json(venue.competition.key, task))
    else:
        output.print_findings(venue.competition.key, task.findings)


@app.command()
def run(
    competition: Competition = None,
    ensemble: Annotated[bool, typer.Option("--ensemble", help="Train a recipe's members and combine them.")] = False,
    recipe: Annotated[str | None, typer.Option(help="The ensemble's recipe. See `models`.")] = None,
    model: Annotated[str | None, typer.Option(help="Train this one model. See `models`.")] = None,
    combine: Annotated[Combine | None, typer.Option(help="Default: the recipe's own.")] = None,
    budget: Annotated[str, typer.Option(help="A cap on the command, waiting for Kaggle aside: 90s, 10m, 2h.")] = "10m",
    metric: Metric = None,
    target: Target = None,
    device: Annotated[Device, typer.Option(help="auto takes CUDA, then MPS, then the CPU.")] = Device.AUTO,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds the models, never the folds.")] = 0,
    no_submit: Annotated[bool, typer.Option("--no-submit", help="Write and record the file, but keep it.")] = False,
    if_better: Annotated[bool, typer.Option("--if-better", help="Submit only on a clear gain in validation.")] = False,
    as_json: Json = False,
) -> None:
    """Fetch if needed, train, submit and record."""
    seconds = parse_duration(budget)
    options = RunOptions(ensemble, recipe, model, combine, seconds, device, seed, not no_submit, if_better)
    from kagglebot import pipeline
    from kagglebot.cli.progress import progress_display
    from kagglebot.venue import Venue

    with progress_display() as report:
        venue = Venue.open(Path.cwd(), competition, report, metric, target)
        result = pipeline.run(venue, options, kagglebot.IMPORTED_AT)
    if as_json:
        output.print_json(asdict(result))
    else:
        output.print_run(result)
    if result.submitted:
        _fail_if_unscored(result.status, result.error)


@app.command()
def submit(
    file: Annotated[Path, typer.Argument(help="A CSV in the sample submission's form.")],
    competition: Annotated[str | None, typer.Option("--competition", "-c", help=_COMPETITION)] = None,
    message: Annotated[str | None, typer.Option("--message", "-m", help="Its description on Kaggle.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Send it even if it was accepted before.")] = False,
    metric: Metric = None,
    target: Target = None,
    as_json: Json = False,
) -> None:
    """Check a file against the sample submission, send it and record its score."""
    from kagglebot.cli.progress import progress_display
    from kagglebot.venue import Venue

    with progress_display() as report:
        venue = Venue.open(Path.cwd(), competition, report, metric, target)
        outcome = venue.submit_file(file, message, again)
    assert outcome.entry is not None
    if as_json:
        entry = output.entry_json(outcome.entry, venue.workspace)
        output.print_json({**entry, "submitted": outcome.submitted, "reason": outcome.reason})
    else:
        output.print_verdict(outcome.entry, outcome.reason and f"{outcome.reason} To send it again, add --again.")
    _fail_if_unscored(outcome.entry.status, outcome.entry.error)


@app.command()
def ledger(
    competition: Competition = None,
    everything: Annotated[bool, typer.Option("--all", help="Show every competition.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print it as CSV, for a spreadsheet.")] = False,
    as_json: Json = False,
) -> None:
    """Show the history: validation score, leaderboard score and rank."""
    from kagglebot.hosts.competition import resolve
    from kagglebot.ledger.ledger import Ledger

    if as_csv and as_json:
        raise InputError("Give only one of --csv and --json.")
    workspace = Workspace(Path.cwd())
    if competition is None and workspace.settings.exists():
        from kagglebot.settings import load_settings

        competition = load_settings(workspace).competition
    book = Ledger(workspace.ledger)
    entries = [] if everything else book.history(resolve(competition, workspace).key)
    if everything or (competition is None and not entries):  # such as after a first practice run
        entries = book.history()
    if as_csv:
        output.print_csv(entries)
    else:
        _print_entries(entries, workspace, as_json)


@app.command()
def sync(competition: Competition = None, as_json: Json = False) -> None:
    """Bring the ledger up to date from Kaggle: all of the team's submissions, their scores, and its rank."""
    from kagglebot.venue import Venue

    venue = Venue.open(Path.cwd(), competition)
    venue.submitter.sync()
    _print_entries(venue.submitter.history(), venue.workspace, as_json)


@app.command()
def doctor(competition: Competition = None, as_json: Json = False) -> None:
    """Check credentials, rules, quota, disk, ledger and device, and say how to mend each."""
    from kagglebot.doctor import examine
    from kagglebot.venue import Venue

    checks = examine(Venue.open(Path.cwd(), competition))
    if as_json:
        output.print_json([asdict(check) for check in checks])
    else:
        output.print_checks(checks)
    if any(check.state == "failed" for check in checks):
        raise typer.Exit(1)


@app.command()
def init(
    competition: Competition = None,
    source: Annotated[
        str | None, typer.Option(help="git+https://HOST/PATH@COMMIT to install from. Default: this copy's.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write kagglebot.toml and a scheduled GitHub Actions workflow, overwriting nothing."""
    from kagglebot.scheduling.setup import set_up

    done = set_up(Workspace(Path.cwd()), competition, source)
    if as_json:
        output.print_json(asdict(done))
    else:
        output.print_set_up(done)


@app.command()
def models(as_json: Json = False) -> None:
    """List the models and recipes."""
    from kagglebot.models.catalog import MODELS
    from kagglebot.toml_files import read_toml
    from kagglebot.training.recipe_files import recipe_files

    files = recipe_files(Workspace(Path.cwd()))
    listing = {
        "models": {name: listed.description for name, listed in MODELS.items()},
        "recipes": {name: str(read_toml(path).get("description", "")) for name, path in files.items()},
    }
    if as_json:
        output.print_json(
            {kind: [{"name": n, "description": text} for n, text in named.items()] for kind, named in listing.items()}
        )
    else:
        output.print_listing(listing)


def _print_entries(entries: list[Entry], workspace: Workspace, as_json: bool) -> None:
    if as_json:
        output.print_json([output.entry_json(entry, workspace) for entry in entries])
    else:
        output.print_history(entries)


def _fail_if_unscored(status: str, error: str | None) -> None:
    if status == "error":
        raise KagglebotError(f"Kaggle took the file but could not score it: {error or 'it gave no reason'}")


def main() -> None:
    try:
        app(prog_name="kagglebot")
    except KagglebotError as error:
        output.print_error(str(error))
        sys.exit(error.exit_status)
    except OSError as error:
        output.print_error(f"{error}. Check the disk's free space and the folder's permissions.")
        sys.exit(1)
    finally:
        gc.freeze()  # or the interpreter spends half a second of the budget collecting PyTorch on its way out
