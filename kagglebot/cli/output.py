"""Results, as tables or JSON, on standard output."""

import csv
import io
import json
import re
import sys
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from kagglebot.exchange.spreadsheets import as_text
from kagglebot.hosts.competition import label, score_kind
from kagglebot.ledger.records import Entry, Status
from kagglebot.results import COMBINER_NAMES, ReportResult, RunResult

if TYPE_CHECKING:
    from kagglebot.doctor import Check
    from kagglebot.exchange.comparing import Comparison
    from kagglebot.scheduling.setup import SetUp

_CSV_COLUMNS = [
    *("competition", "time", "file", "status", "recipe", "combiner", "metric", "validation_score", "validation_noise"),
    *("public_score", "private_score", "rank", "teams", "percentile", "ref", "submitted_by", "description", "error"),
]


def printable(text: str) -> str:
    """Text from data or from Kaggle, without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def print_json(value: object) -> None:
    sys.stdout.write(json.dumps(value, indent=2, allow_nan=False) + "\n")


def print_error(message: str) -> None:
    sys.stderr.write(f"Error: {printable(message)}\n")


def print_csv(entries: Sequence[Entry]) -> None:
    def cell(value: object) -> object:
        return as_text(printable(value)) if isinstance(value, str) else value

    table = io.StringIO()
    csv.writer(table).writerows(
        [_CSV_COLUMNS, *([cell(getattr(one, name)) for name in _CSV_COLUMNS] for one in entries)]
    )
    sys.stdout.buffer.write(table.getvalue().encode())


def print_findings(competition: str, findings: Sequence[Mapping[str, str]]) -> None:
    _say(label(competition))
    for finding in findings:
        _say(f"  {finding['topic'] + ':':<16}{finding['conclusion']}\n  {'':<16}  why: {finding['reason']}")
    _say("To change a conclusion, use --metric, --target or kagglebot.toml.")


def print_fetched(competition: str, folder: Path) -> None:
    _say(f"The files of {label(competition)} are in {folder}")


def print_run(result: RunResult) -> None:
    members = [
        [
            one.name,
            one.device,
            str(len(one.folds)),
            _score(one.validation_score),
            f"{one.weight:.2f}",
            _time(one.seconds),
        ]
        for one in result.members
        if one.weight or not one.searched
    ]
    members += [[name, "", "", "left out", "", ""] for name in result.left_out]
    combiners = [
        [COMBINER_NAMES.get(name, name), "", "", _score(score), "chosen" * (name == result.combiner), ""]
        for name, score in result.combiners.items()
    ]
    _table(
        f"{label(result.competition)}: {result.recipe}",
        ["", "device", "folds", result.metric, "weight", "time"],
        [members] if result.combiner == "single" and result.recipe == result.members[0].model else [members, combiners],
    )
    _say(
        f"Validation {result.metric}: {_score(result.validation_score)} ± {_score(result.validation_noise)}, "
        f"cross-fitted on {result.validation_rows:,} rows. The run took {_time(result.seconds)}."
    )
    if result.audit_rows:
        _say(
            f"Members from the search: {sum(one.searched for one in result.members)}. "
            f"Their gain is judged on {result.audit_rows:,} audit rows that it never saw."
        )
    _say(f"File: {result.submission}")
    if result.notebook:
        _say(f"Notebook: {result.notebook}")
    print_verdict(result, result.reason)


def print_verdict(sent: RunResult | Entry, reason: str | None) -> None:
    if reason or sent.status == Status.NOT_SUBMITTED:
        _say(f"Not submitted. {reason or ''}".strip())
    if reason and isinstance(sent, RunResult) and sent.sent:
        _say(f"Submitted in its place: {sent.sent}")
    if sent.status == Status.PENDING:
        _say("Kaggle has not scored it yet. `kagglebot sync`, or the next run, records the score.")
    elif sent.status == Status.COMPLETE:
        kind = score_kind(sent.competition).capitalize()
        rank = f" The team's rank is {_rank(sent)}." if sent.rank else ""
        _say(f"{kind} score: {_score(sent.public_score) or 'not shown by Kaggle'}.{rank}")


def print_history(entries: Sequence[Entry], most: int) -> None:
    if len(entries) > most:
        _say(f"The latest {most} entries. `kagglebot ledger` shows more with --last N, and all with --csv or --json.")
        entries = entries[-most:]
    if not entries:
        _say("Nothing is recorded yet. Try: kagglebot run practice-digits --ensemble --budget 45s")
    for competition, group in groupby(sorted(entries, key=lambda one: one.competition), lambda one: one.competition):
        history = list(group)
        private = ["private"] * any(entry.private_score is not None for entry in history)
        rows = [
            [
                str(entry.run_id or ""),
                entry.time[:16].replace("T", " "),
                entry.recipe or Path(entry.file).name,
                entry.status,
                _score(entry.validation_score),
                _score(entry.public_score),
                *([_score(entry.private_score)] if private else []),
                _rank(entry),
            ]
            for entry in history
        ]
        _table(
            label(competition), ["run", "time (UTC)", "from", "status", "validation", "score", *private, "rank"], [rows]
        )
        if ranked := [entry for entry in history if entry.percentile is not None]:
            _say(f"The team's latest rank is {_rank(ranked[-1])}: percentile {ranked[-1].percentile:g}.")
        if history[-1].error:
            _say(f"The last submission: {history[-1].error}")


def print_report(result: ReportResult) -> None:
    for question, answer in result.answers.items():
        _say(f"{question}\n  {answer}")
    for note in result.notes:
        _say(note)
    _say(f"Report: {result.file}")
    if result.holds_data:
        _say("It shows some of the competition's data, which its rules may forbid you to publish.")


def print_comparison(comparison: "Comparison") -> None:
    rows = [
        [
            "all" if one.fold is None else str(one.fold),
            f"{one.rows:,}",
            _score(one.a),
            _score(one.b),
            f"{one.difference:+.5f}",
            _score(one.noise),
        ]
        for one in (*comparison.folds, comparison.overall)
    ]
    header = ["fold", "rows", comparison.a, comparison.b, "difference", "noise"]
    _table(comparison.metric, [printable(name) for name in header], [rows[:-1], rows[-1:]])
    _say(
        f"{comparison.better} is better, by over twice the noise."
        if comparison.better
        else "They differ by no more than twice the noise."
    )


def print_imported(metric: str, scores: Mapping[str, float]) -> None:
    _table("Imported", ["member", metric], [[[name, _score(score)] for name, score in scores.items()]])
    _say("They join the next `kagglebot run --ensemble`.")


def print_exported(folder: Path, members: int) -> None:
    _say(f"The folds are in {folder}, with the predictions of members: {members}.")


def print_checks(checks: Sequence["Check"]) -> None:
    for check in checks:
        _say(f"{check.state:<8}{check.name:<12}" + check.detail.replace("\n", "\n" + " " * 20))


def print_set_up(done: "SetUp") -> None:
    for file in done.written:
        _say(f"Wrote {file}")
    for file in done.kept:
        _say(f"{file} exists, and was left as it is.")
    for number, step in enumerate(done.next_steps, 1):
        _say(f"{number}. {step}")


def print_listing(listing: Mapping[str, Mapping[str, str]]) -> None:
    for kind, named in listing.items():
        _say(f"{kind.capitalize()}:")
        for name, description in named.items():
            _say(f"  {name:<13} {description}")


def _table(title: str, header: Sequence[str], sections: Sequence[Sequence[Sequence[str]]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD)
    for place, name in enumerate(header):
        table.add_column(name, justify="right" if place > 1 else "left", overflow="fold")
    for rows in sections:
        for row in rows:
            table.add_row(*map(printable, row))
        table.add_section()
    _say(title)
    Console(markup=False, highlight=False, emoji=False).print(table)


def _say(text: str) -> None:
    sys.stdout.write(printable(text) + "\n")


def _score(score: float | None) -> str:
    return "" if score is None else f"{score:.5f}"


def _time(seconds: float) -> str:
    return f"{seconds:.1f} s"


def _rank(sent: RunResult | Entry) -> str:
    return f"{sent.rank} of {sent.teams or '?'}" if sent.rank else ""
