"""The commands. Each imports what it needs when it runs, so that --help and `ledger` are instant."""

import gc
import io
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import kagglebot
from kagglebot.cli import exchange, output
from kagglebot.cli.parameters import Competition, CompetitionOption, Json, Metric, Target, opened
from kagglebot.errors import InputError, KagglebotError
from kagglebot.ledger.listing import entries, entry_facts
from kagglebot.ledger.records import Entry
from kagglebot.options import Combine, Device, Place, RunOptions, parse_duration
from kagglebot.progress import Note
from kagglebot.workspace import Workspace

_SHOWN = 40

app = typer.Typer(
    help="A Kaggle autopilot: fetch, train, vote, submit, record.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # they can print local variables, and so credentials
    rich_markup_mode=None,
)


@app.command()
def fetch(competition: Competition = None, as_json: Json = False) -> None:
    """Download and unpack a competition's files, once."""
    with opened(competition) as venue:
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
    from kagglebot import inspection

    with opened(competition, metric, target) as venue:
        found = inspection.inspect(venue)
    if as_json:
        output.print_json(found)
    else:
        output.print_findings(venue.competition.key, found["findings"])


@app.command()
def run(
    competition: Competition = None,
    ensemble: Annotated[bool, typer.Option("--ensemble", help="Train a recipe's members and combine them.")] = False,
    recipe: Annotated[str | None, typer.Option(help="The ensemble's recipe. See `models`.")] = None,
    model: Annotated[str | None, typer.Option(help="Train this one model: see `models`, or give my.py:Name.")] = None,
    combine: Annotated[Combine | None, typer.Option(help="Default: the recipe's own.")] = None,
    budget: Annotated[
        str, typer.Option(help="A cap on the command, downloads, decoding and Kaggle's delays aside: 90s, 10m, 2h.")
    ] = "10m",
    metric: Metric = None,
    target: Target = None,
    device: Annotated[Device, typer.Option(help="auto takes CUDA, then MPS, then the CPU.")] = Device.AUTO,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds the models, never the folds.")] = 0,
    no_submit: Annotated[bool, typer.Option("--no-submit", help="Write and record the file, but keep it.")] = False,
    if_better: Annotated[bool, typer.Option("--if-better", help="Submit only on a clear gain in validation.")] = False,
    on: Annotated[Place | None, typer.Option(help="Where to train. Default: kagglebot.toml's, or local.")] = None,
    as_json: Json = False,
) -> None:
    """Fetch if needed, train, submit and record."""
    seconds = parse_duration(budget)
    options = RunOptions(ensemble, recipe, model, combine, seconds, device, seed, not no_submit, if_better, on)
    from kagglebot import pipeline

    with opened(competition, metric, target) as venue:
        result = pipeline.run(venue, options, kagglebot.IMPORTED_AT)
    if as_json:
        output.print_json(asdict(result))
    else:
        output.print_run(result)
    if result.submitted:
        _fail_if_unscored(result.status, result.error)


@app.command()
def submit(
    file: Annotated[Path, typer.Argument(help="A CSV in the sample submission's form, or a script that `run` wrote.")],
    competition: CompetitionOption = None,
    message: Annotated[str | None, typer.Option("--message", "-m", help="Its description on Kaggle.")] = None,
    again: Annotated[bool, typer.Option("--again", help="Send it even if it was accepted before.")] = False,
    metric: Metric = None,
    target: Target = None,
    as_json: Json = False,
) -> None:
    """Check a file against the sample submission, send it and record its score."""
    with opened(competition, metric, target) as venue:
        outcome = venue.submit_file(file, message, again)
    assert outcome.entry is not None
    if as_json:
        entry = entry_facts(outcome.entry, venue.workspace)
        output.print_json({**entry, "submitted": outcome.submitted, "reason": outcome.reason})
    else:
        output.print_verdict(outcome.entry, outcome.reason and f"{outcome.reason} To send it again, add --again.")
    _fail_if_unscored(outcome.entry.status, outcome.entry.error)


@app.command()
def ledger(
    competition: Competition = None,
    everything: Annotated[bool, typer.Option("--all", help="Show every competition.")] = False,
    last: Annotated[
        int | None, typer.Option(min=1, help=f"How many entries. Default: {_SHOWN} in a table, else all.")
    ] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print it as CSV, for a spreadsheet.")] = False,
    as_json: Json = False,
) -> None:
    """Show the history: validation score, leaderboard score and rank."""
    if as_csv and as_json:
        raise InputError("Give only one of --csv and --json.")
    workspace = Workspace(Path.cwd())
    found = entries(workspace, competition, everything, last or (None if as_csv or as_json else _SHOWN + 1))
    if as_csv:
        output.print_csv(found)
    else:
        _print_entries(found, workspace, as_json, last or _SHOWN)


@app.command()
def sync(competition: Competition = None, as_json: Json = False) -> None:
    """Bring the ledger up to date from Kaggle: all of the team's submissions, their scores, and its rank."""
    from kagglebot.submitting.leaderboard import keep_leaderboard

    with opened(competition) as venue:
        venue.submitter.sync()
        try:
            keep_leaderboard(venue.host, venue.workspace.kept(venue.competition.key))
        except KagglebotError as error:
            venue.report(Note(f"The leaderboard was not brought up to date. {error}"))
    _print_entries(venue.submitter.history(), venue.workspace, as_json)


@app.command()
def report(
    competition: Competition = None,
    file: Annotated[
        Path | None, typer.Option("--output", "-o", help="An .html file. Default: runs/COMPETITION/report.html.")
    ] = None,
    metric: Metric = None,
    target: Target = None,
    as_json: Json = False,
) -> None:
    """Write one HTML page: progress, trust in validation, final picks, the ensemble and its mistakes."""
    from kagglebot.report.writing import default_competition, write_report

    named = default_competition(Workspace(Path.cwd())) if competition is None else competition
    with opened(named, metric, target) as venue:
        result = write_report(venue, file)
    if as_json:
        output.print_json(asdict(result))
    else:
        output.print_report(result)


@app.command()
def doctor(competition: Competition = None, as_json: Json = False) -> None:
    """Check credentials, rules, quota, disk, ledger and device, and say how to mend each."""
    from kagglebot.doctor import examine

    with opened(competition) as venue:
        checks = examine(venue)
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


app.command()(exchange.compare)
app.command("import")(exchange.import_predictions)
app.command()(exchange.export)


def _print_entries(found: list[Entry], workspace: Workspace, as_json: bool, most: int = _SHOWN) -> None:
    if as_json:
        output.print_json([entry_facts(entry, workspace) for entry in found])
    else:
        output.print_history(found, most)


def _fail_if_unscored(status: str, error: str | None) -> None:
    if status == "error":
        raise KagglebotError(f"Kaggle took the file but could not score it: {error or 'it gave no reason'}")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe lacks most of the characters that data can hold
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="kagglebot")
    except KagglebotError as error:
        output.print_error(str(error))
        sys.exit(error.exit_status)
    except OSError as error:
        output.print_error(f"{error}. Check the disk's free space and the folder's permissions.")
        sys.exit(1)
    except MemoryError:
        output.print_error("The memory ran out. Close other programs, or use a larger machine.")
        sys.exit(1)
    finally:
        gc.freeze()  # or the interpreter spends half a second of the budget collecting PyTorch on its way out
