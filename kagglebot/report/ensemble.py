"""What is in the ensemble?"""

from dataclasses import dataclass

import numpy as np

from kagglebot.arrays import Array, some_of
from kagglebot.report.dossier import Dossier
from kagglebot.report.members import Recorded, members_of
from kagglebot.report.section import Section, counted, named, score
from kagglebot.results import COMBINER_NAMES
from kagglebot.task.metrics import Needs
from kagglebot.task.task import Task
from kagglebot.training.members import Curve, shared_rows

_MOST_OPENED = 50
"""If the best run is a lone model, so many of the next are searched for an ensemble."""
_MOST_COMPARED = 8
_MOST_CURVES = 12
_MOST_POINTS = 200
_MOST_CELLS = 500_000


@dataclass(frozen=True)
class Agreement:
    names: list[str]
    by_label: bool
    """Whether `values` are shares of rows with the same answer. If not, they are correlations of errors."""
    values: Array
    shades: Array


@dataclass(frozen=True)
class Sketch:
    """A learning curve, in a box of 100 by 100."""

    name: str
    curve: Curve
    line: str


@dataclass(frozen=True, kw_only=True)
class Ensemble(Section):
    members: list[Recorded]
    combiners: dict[str, float]
    chosen: str
    left_out: dict[str, str]
    agreement: Agreement | None
    sketches: list[Sketch]


def ensemble(dossier: Dossier) -> Section:
    runs = [one for one in dossier.ranked or dossier.runs[-1:] if one.run_id]
    runs = sorted(runs, key=lambda one: one.tag not in dossier.kept_tags)[:_MOST_OPENED]
    run = next((one for one in runs if len(dossier.details(one).get("members", ())) > 1), next(iter(runs), None))
    if not (run and (members := members_of(dossier, run))):
        return Section("No run's members are on record: Kaggle keeps only each submission's description.")
    details, used, heaviest = dossier.details(run), [one for one in members if one.weight], members[0]
    title, chosen = named(run).capitalize(), COMBINER_NAMES.get(str(run.combiner), str(run.combiner))
    remarks = []
    if len(members) == 1:
        answer = f"{title} has one model, {heaviest.name}, with {run.metric} {score(run.validation_score)}."
    elif len(used) == 1:
        answer = f"{title} tried {len(members)} members, and {heaviest.name} alone got all the weight."
    else:
        answer = f"{title} is a {chosen} of {len(used)} members"
        if used[-1].weight != heaviest.weight:
            answer += f", led by {heaviest.name} with a weight of {heaviest.weight:.2f}"
        answer += "."
        if dossier.sign and (single := details.get("combiners", {}).get("single")) is not None:
            gain, noise = dossier.gain(run) - dossier.sign * single, dossier.noise(run) or 0
            side, size = "better" if gain > 0 else "worse", "more than" if abs(gain) > 2 * noise else "within"
            remarks.append(
                f"It validates {score(abs(gain))} {side} than picking one member would, which is {size} the noise."
                if abs(gain) > 1e-12
                else "It validates just as picking one member would."
            )
    if dossier.ranked and dossier.gain(run) < dossier.gain(best := dossier.ranked[0]):
        remarks.append(f"The best validation score is {named(best)}'s, a lone model or one whose predictions are gone.")
    if gone := sum(one.card is None for one in members):
        remarks.append(f"No longer stored, so with no curve or agreement to show: {counted(gone, 'member')}.")
    curves = [(one.name, one.card.curve) for one in members if one.card and one.card.curve]
    return Ensemble(
        answer,
        remarks=remarks,
        members=members,
        combiners={COMBINER_NAMES.get(name, name): value for name, value in details.get("combiners", {}).items()},
        chosen=chosen,
        left_out=details.get("left_out", {}),
        agreement=_agreement(dossier.task, members) if dossier.task else None,
        sketches=[sketch for name, curve in curves if (sketch := _sketch(name, curve))][:_MOST_CURVES],
    )


def _agreement(task: Task, members: list[Recorded]) -> Agreement | None:
    stored = {one.name: one.stored for one in members[:_MOST_COMPARED] if one.stored}
    if len(stored) < 2:
        return None
    shared = shared_rows(list(stored.values()), task)
    rows = some_of(np.arange(len(shared.rows)), _MOST_CELLS / task.output_slices[-1].stop)
    evidence = [one.at(rows) for one in shared.evidence]
    if by_label := task.metric.needs in (Needs.LABEL, Needs.RANKING):
        labels = np.hstack([one.stack.argmax(axis=2) for one in evidence])
        values = (labels[:, None] == labels).mean(axis=2)
    else:
        truths = [
            np.arange(one.target.outputs) == one.target.truth[:, None]
            if one.target.classifies
            else one.target.learned[:, None]
            for one in evidence
        ]
        errors = np.concatenate([one.stack - truth for one, truth in zip(evidence, truths, strict=True)], axis=2)
        errors = (errors - errors.mean(axis=1, keepdims=True)).reshape(len(stored), -1).astype(float)
        errors /= np.linalg.norm(errors, axis=1, keepdims=True) + 1e-30
        values = errors @ errors.T
    apart = values[~np.eye(len(values), dtype=bool)]
    return Agreement(list(stored), by_label, values, (values - apart.min()) / (np.ptp(apart) or 1))


def _sketch(name: str, curve: Curve) -> Sketch | None:
    points = np.array(curve.points, float).reshape(-1, 2)
    points = points[np.isfinite(points).all(axis=1)]
    if len(points) < 2:
        return None
    points = points[np.unique(np.linspace(0, len(points) - 1, _MOST_POINTS).round().astype(int))]
    spans = np.ptp(points, axis=0)
    placed = 100 * (points - points.min(axis=0)) / np.where(spans, spans, 1)
    line = " ".join(f"{x:.1f},{100 - y:.1f}" for x, y in placed)
    return Sketch(name, curve.model_copy(update={"points": points.tolist()}), line)
