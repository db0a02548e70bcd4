"""Am I improving?"""

from dataclasses import dataclass, replace
from datetime import datetime
from statistics import NormalDist

import numpy as np

from kagglebot.report import charts
from kagglebot.report.dossier import Dossier
from kagglebot.report.section import Section, counted, named, score

_LONG_PLATEAU = 5


@dataclass(frozen=True, kw_only=True)
class Trend(Section):
    chart: str
    has_public: bool


def trend(dossier: Dossier) -> Section:
    validated, scored = set(map(id, dossier.comparable)), set(map(id, dossier.scored))
    if dossier.runs and not dossier.same_metric:  # they would not share an axis
        scored = set()
    shown = [one for one in dossier.history if id(one) in validated or id(one) in scored]
    verdict = _by_validation(dossier) if dossier.runs else _by_public_score(dossier)
    if not shown:
        return verdict
    validation = np.array([one.validation_score if id(one) in validated else None for one in shown], float)
    noise = np.array([dossier.noise(one) if id(one) in validated else None for one in shown], float)
    public = np.array([one.public_score if id(one) in scored else None for one in shown], float)
    times, sign = [datetime.fromisoformat(one.time) for one in shown], dossier.sign or dossier.public_sign
    return Trend(
        **vars(verdict), chart=charts.over_time(times, validation, noise, public, sign), has_public=bool(scored)
    )


def _by_validation(dossier: Dossier) -> Section:
    runs, measure = dossier.runs, f"validation {dossier.metric or 'score'}"
    first = runs[0]
    if len(runs) == 1:
        return Section(f"Too early to say: there is one run, with {measure} {score(first.validation_score)}.")
    if not dossier.ranked:
        return Section("It cannot be told: nothing at hand says whether a higher or a lower score is better.")
    best = dossier.ranked[0]
    if dossier.gain(best) == dossier.gain(first):
        return Section(
            f"No: of {counted(len(runs), 'run')}, none has beaten the first, with {measure} "
            f"{score(first.validation_score)}.",
            "warning",
        )
    lead, noise = dossier.lead(best, first)
    change = f"{measure} went from {score(first.validation_score)} to {score(best.validation_score)} ({named(best)})"
    if noise is None:
        return Section(f"Perhaps: {change}, but the noise in those scores is not on record.")
    # The best of many tries leads by luck alone, so the bar rises with their number.
    bar = max(2, NormalDist().inv_cdf(1 - 0.025 / (len(runs) - 1))) * noise
    luck = f"Luck alone could give the best of {counted(len(runs), 'run')} a lead of {score(bar)} over the first."
    if lead <= bar + 1e-12:
        return Section(f"Not clearly: {change}, which is within the noise.", "warning", [luck])
    verdict = Section(f"Yes: {change}, which is more than noise.", "good", [luck])
    reached = next(one for one in runs if dossier.gain(best) - dossier.gain(one) <= (dossier.noise(best) or 0))
    if (since := len(runs) - 1 - runs.index(reached)) >= max(_LONG_PLATEAU, len(runs) / 4):
        flat = f"It has levelled off: the {since:,} runs since {named(reached)} added less than one standard error."
        return replace(verdict, remarks=[flat, luck])
    return verdict


def _by_public_score(dossier: Dossier) -> Section:
    scored, best = dossier.scored, dossier.best_public
    if len(scored) < 2 or not best:
        return Section(f"Too early to say: no run is on record, and {counted(len(scored), 'submission')} scored.")
    first = score(scored[0].public_score)
    if best is scored[0]:
        return Section(f"No: no submission has beaten the first {dossier.kind} score, {first}.", "warning")
    return Section(
        f"Perhaps: the {dossier.kind} score went from {first} to {score(best.public_score)}, "
        "but with no run on record its noise is unknown."
    )
