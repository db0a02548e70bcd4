"""kagglebot from Python. Importing it loads no heavy library."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from kagglebot.errors import InputError
from kagglebot.ledger.listing import entries, entry_facts
from kagglebot.ledger.records import Entry
from kagglebot.options import Combine, Device, Place, RunOptions, parse_duration
from kagglebot.progress import ignore
from kagglebot.results import RunResult
from kagglebot.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

Function = TypeVar("Function", bound=Callable[..., float])
Location = str | PathLike[str]


def run(
    competition: Location | None = None,
    *,
    ensemble: bool = False,
    recipe: str | None = None,
    model: str | None = None,
    combine: Literal["auto", "majority", "weighted", "blend", "stack"] | None = None,
    budget: str | float = "10m",
    metric: str | None = None,
    target: str | Sequence[str] | None = None,
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto",
    seed: int = 0,
    submit: bool = True,
    if_better: bool = False,
    on: Literal["local", "ray", "kaggle"] | None = None,
    workspace: Location = ".",
    progress: bool = True,
) -> RunResult:
    """What `kagglebot run` does. A budget given as a number is in seconds. Raises KagglebotError."""
    started = time.monotonic()
    try:
        choices = Combine(combine) if combine else None, Device(device), Place(on) if on else None
    except ValueError as error:
        raise InputError(f"{error}.") from None
    seconds = parse_duration(budget if isinstance(budget, str) else f"{budget:f}s")
    options = RunOptions(ensemble, recipe, model, choices[0], seconds, choices[1], seed, submit, if_better, choices[2])
    from kagglebot import pipeline
    from kagglebot.cli.progress import progress_display
    from kagglebot.venue import Venue

    targets = [target] if isinstance(target, str) else target
    with progress_display() if progress else nullcontext(ignore) as report:
        venue = Venue.open(Path(workspace).absolute(), _as_typed(competition), report, metric, targets)
        return pipeline.run(venue, options, started)


def history(
    competition: Location | None = None, *, everything: bool = False, workspace: Location = "."
) -> "pd.DataFrame":
    """What `kagglebot ledger` shows, a row for each entry."""
    import pandas as pd

    home = Workspace(Path(workspace).absolute())
    found = [entry_facts(entry, home) for entry in entries(home, _as_typed(competition), everything)]
    table = pd.DataFrame(found, columns=[*(one.name for one in fields(Entry)), "practice"])
    scores = [name for name in table if str(name).endswith(("_score", "_noise", "percentile"))]
    kinds = dict.fromkeys(scores, "float64") | dict.fromkeys(
        ("run_id", "submission_id", "ref", "rank", "teams"), "Int64"
    )
    return table.astype(kinds).assign(time=pd.to_datetime(table["time"], utc=True), status=table["status"].map(str))


def metric(
    *, needs: Literal["labels", "probabilities", "numbers"], greater_is_better: bool
) -> Callable[[Function], Function]:
    """Marks a function of the truth and the answers, so that `metric = "my.py:name"` can name it."""

    def mark(function: Function) -> Function:
        vars(function).update(needs=needs, greater_is_better=bool(greater_is_better))
        return function

    return mark


def _as_typed(competition: Location | None) -> str | None:
    """A path object is a folder, even if its name could be a slug."""
    return competition if competition is None or isinstance(competition, str) else str(Path(competition).absolute())
