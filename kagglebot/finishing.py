"""From trained members to a written file, and its record."""

import platform
import sys
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from kagglebot import __version__
from kagglebot.ensemble.scorecard import Scorecard
from kagglebot.ensemble.selection import Audit, Decider, combine, member_score
from kagglebot.ledger.descriptions import hash_of
from kagglebot.ledger.records import Bar, Entry, RunRecord
from kagglebot.results import MemberSummary, RunResult
from kagglebot.submitting.kept import Kept
from kagglebot.training.members import shared_rows
from kagglebot.training.planner import Planner
from kagglebot.venue import Venue
from kagglebot.workspace import make_private, write_atomically

_LIBRARIES = ("numpy", "pandas", "sklearn", "torch", "lightgbm", "catboost", "xgboost")
_DETAILS = ("left_out", "combiners", "validation_rows", "validation_folds", "audit_rows")


@dataclass(frozen=True)
class Finished:
    result: RunResult
    content: bytes
    scorecard: Scorecard
    deciders: list[Decider]


def combine_and_write(venue: Venue, planner: Planner) -> Finished:
    task, pool, recipe = planner.trainer.runner.task, planner.pool, planner.recipe
    shared, test = shared_rows(pool.members, task), np.stack([member.test for member in pool.members])
    audit = Audit(np.flatnonzero(task.split.audit[shared.rows]), slice(pool.unsearched)) if pool.found else None
    combination = combine(shared.evidence, recipe.combine, audit)
    deciders = zip(combination.deciders, task.output_slices, strict=True)
    content = task.submission([decider.answers(test[:, :, outputs]) for decider, outputs in deciders])
    name = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{recipe.name}-{hash_of(content)[:8]}.csv"
    file = make_private(venue.workspace.submissions(venue.competition.key)) / name
    write_atomically(file, content)
    summaries = [
        MemberSummary(
            # One from another seed or a smaller budget has its entry's name.
            name=member.name + f"@{member.card.id[:4]}" * (member in pool.found and not member.card.lineage.number),
            model=member.card.model,
            validation_score=member_score(shared.evidence, place),
            seconds=round(member.card.seconds, 2),
            device=member.device,
            folds=member.folds,
            weight=float(weight),
            seed=member.card.lineage.seed,
            params=member.card.params,
            jobs=[job.facts for job in member.results.values()],
            reused=member.reused,
            searched=member in pool.found,
        )
        for place, (member, weight) in enumerate(zip(pool.members, combination.weights, strict=True))
    ]
    result = RunResult(
        competition=venue.competition.key,
        practice=venue.competition.is_practice,
        recipe=recipe.name,
        metric=task.metric.name,
        validation_score=combination.score,
        validation_noise=combination.noise,
        validation_rows=len(shared.rows),
        validation_folds=shared.folds,
        audit_rows=len(audit.rows) if audit else 0,
        combiner=combination.name,
        combiners=combination.candidates,
        members=summaries,
        left_out=planner.left_out,
        seconds=round(planner.trainer.budget.spent, 2),
        training_seconds=round(planner.seconds, 2),
        submission=str(file),
    )
    return Finished(result, content, Scorecard.of(combination, shared.rows), combination.deciders)


def record(venue: Venue, finished: Finished, planner: Planner, bar: Bar | None, kept: Kept) -> Entry:
    """With a `bar`, the file is recorded as waiting, so that a crash before it is sent loses nothing."""
    result, runner = finished.result, planner.trainer.runner
    versions = {name: str(sys.modules[name].__version__) for name in _LIBRARIES if name in sys.modules}
    run = RunRecord(
        competition=result.competition,
        recipe=result.recipe,
        seed=planner.seed,
        data_hash=runner.task.data_hash,
        device=runner.device,
        metric=result.metric,
        combiner=result.combiner,
        validation_score=result.validation_score,
        validation_noise=result.validation_noise,
        seconds=result.seconds,
        file=venue.workspace.shorten(Path(result.notebook or result.submission)),
        file_hash=hash_of(finished.content),
        details={
            "members": [asdict(member) for member in result.members if member.weight or not member.searched],
            **{name: getattr(result, name) for name in _DETAILS},
            "test_rows": len(runner.task.sample.ids),
            "greater_is_better": runner.task.metric.greater_is_better,
            "given_metric": venue.hints.metric,
            "target": venue.hints.target,
            "budget": planner.trainer.budget.seconds,
            "versions": {"kagglebot": __version__, "python": platform.python_version(), **versions},
        },
        waiting=bar,
    )
    run_id = venue.ledger.add_run(run)
    entry = next(one for one in venue.ledger.history(run.competition) if one.run_id == run_id)
    if not kept.scorecard(entry):  # the same bytes may have been sent already
        kept.keep_scorecard(entry, finished.scorecard)
    if bar:
        kept.keep_file(entry, finished.content)
    return replace(entry, waiting=bar)  # a run beside this one may have looked at it since
