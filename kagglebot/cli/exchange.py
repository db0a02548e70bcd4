"""The commands that work on stored predictions."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from kagglebot.cli import output
from kagglebot.cli.parameters import Competition, CompetitionOption, Json, Metric, Target, opened

Contender = Annotated[
    str, typer.Argument(help="A member's name (NAME~1 for the one before), or a run's number or file.")
]


class Form(StrEnum):
    NPY = "npy"
    CSV = "csv"


def compare(
    a: Contender,
    b: Contender,
    competition: CompetitionOption = None,
    metric: Metric = None,
    target: Target = None,
    as_json: Json = False,
) -> None:
    """Show two members or runs fold by fold, with the paired difference and its noise."""
    from kagglebot.exchange import comparing

    with opened(competition, metric, target) as venue:
        comparison = comparing.compare(venue, venue.task(), a, b)
    if as_json:
        output.print_json(asdict(comparison))
    else:
        output.print_comparison(comparison)


def import_predictions(
    folder: Annotated[Path, typer.Argument(help="It holds NAME_oof and NAME_test files, as .npy or .csv.")],
    competition: CompetitionOption = None,
    metric: Metric = None,
    target: Target = None,
    as_json: Json = False,
) -> None:
    """Take out-of-fold and test predictions as members of later ensembles."""
    from kagglebot.ensemble.selection import member_score
    from kagglebot.exchange.importing import import_folder
    from kagglebot.training.members import shared_rows
    from kagglebot.training.shelf import Shelf

    with opened(competition, metric, target) as venue:
        task = venue.task()
        members = import_folder(folder, task, Shelf(venue.workspace.imported(venue.competition.key)))
    scores = {member.name: member_score(shared_rows([member], task).evidence, 0) for member in members}
    if as_json:
        output.print_json([{"name": name, "validation_score": score} for name, score in scores.items()])
    else:
        output.print_imported(task.metric.name, scores)


def export(
    competition: Competition = None,
    folder: Annotated[Path, typer.Option("--output", "-o", help="A new or empty folder.")] = Path("export"),
    form: Annotated[Form, typer.Option("--format")] = Form.NPY,
    metric: Metric = None,
    target: Target = None,
    as_json: Json = False,
) -> None:
    """Write the stored members' out-of-fold and test predictions, and the folds."""
    from kagglebot.exchange.exporting import export_members
    from kagglebot.training.shelf import Shelf

    with opened(competition, metric, target) as venue:
        files = export_members(folder, form, venue.task(), Shelf(venue.workspace.runs(venue.competition.key)))
    if as_json:
        output.print_json({"folder": str(folder.absolute()), "files": [file.name for file in files]})
    else:
        output.print_exported(folder, len(files) // 2)
