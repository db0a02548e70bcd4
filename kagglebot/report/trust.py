"""Can I trust my validation?"""

import math
from dataclasses import dataclass

import numpy as np

from kagglebot.arrays import Array, some_of
from kagglebot.ledger.records import Entry
from kagglebot.report import charts
from kagglebot.report.dossier import Dossier
from kagglebot.report.section import Section, counted, score, share

_SMALL_PUBLIC_PART = 0.2
"""Kaggle's API does not say how much of the test set the public score uses. A fifth is common."""
_MOST_PAIRED = 500
_LEAST_PAIRS = 3


@dataclass(frozen=True, kw_only=True)
class Trust(Section):
    chart: str
    bands: list[float]


def trust(dossier: Dossier) -> Section:
    kind = dossier.kind
    if not dossier.same_metric:
        return Section(f"It cannot be told: you validate by {dossier.metric}, and Kaggle by {dossier.host_metric}.")
    sent = list({one.tag: one for one in dossier.comparable if one.public_score is not None}.values())
    if not sent:
        return Section(f"Too early to say: no run has both a validation score and a {kind} score.")
    validation, public = np.array([(one.validation_score, one.public_score) for one in sent], float).T
    noises = [noise for one in sent if (noise := dossier.noise(one)) is not None]
    noise = float(np.median(noises)) if noises else None
    bands = [] if noise is None else _bands(dossier, sent[-1], noise)
    # All runs are scored on the same rows, so their gaps share most of their luck, and the typical gap keeps its noise.
    gap = float(np.median(public - validation))
    side = "above" if gap > 0 else "below"
    lies = (
        f"the {kind} score lies" if len(sent) == 1 else f"over {len(sent):,} submissions, {kind} scores typically lie"
    )
    lies += f" {score(abs(gap))} {side} validation"
    some = some_of(np.arange(len(sent)), _MOST_PAIRED)
    agreed, pairs = _order(validation[some], public[some], max([2 * math.sqrt(2) * (noise or 0), *bands[:1]]))
    outside = float((np.abs(public - validation) > bands[-1] + 1e-12).mean()) if bands else 0
    if not bands:
        verdict = Section(f"It cannot be told: {lies}, but the noise is not on record.")
    elif pairs >= _LEAST_PAIRS and agreed < 0.7 * pairs:
        verdict = Section(f"Not for ranking runs: the {kind} score often reverses their order.", "warning")
    elif abs(gap) > bands[-1] + 1e-12:
        but = ", though it ranks runs well" * (pairs >= _LEAST_PAIRS)
        verdict = Section(f"Not as a forecast{but}: {lies}, which is more than noise.", "warning")
    elif outside > 1 / 3:
        verdict = Section(f"Only partly: {share(outside)} of {kind} scores lie outside the noise.", "warning")
    elif abs(gap) > bands[0] + 1e-12:
        verdict = Section(f"Probably: {lies}, which is noise only if the public part of the test set is small.")
    else:
        verdict = Section(f"{'Yes' if len(sent) > 2 else 'So far'}: {lies}, which is within the noise.", "good")
    if bands and pairs:
        verdict.remarks.append(
            f"Of {counted(pairs, 'pair')} of submissions that validation clearly tells apart, "
            f"the {kind} score puts {agreed:,} in the same order."
        )
    elif bands and len(sent) > 1:
        verdict.remarks.append("The submissions validate too much alike to check whether both scores rank them alike.")
    if private := [(one.private_score, one.validation_score or 0) for one in sent if one.private_score is not None]:
        final = float(np.median([theirs - ours for theirs, ours in private]))
        verdict.remarks.append(
            f"Private scores lie {score(abs(final))} {'above' if final > 0 else 'below'} validation."
        )
    chart = charts.against(validation, public, ("validation score", f"{kind} score"), bands, colour=charts.ORANGE)
    return Trust(**vars(verdict), chart=chart, bands=bands)


def _bands(dossier: Dossier, entry: Entry, noise: float) -> list[float]:
    """Two standard errors of the gap. The host's score has validation's noise, scaled to its number of rows."""
    details = dossier.details(entry if entry.run_id else next((one for one in dossier.runs if one.run_id), entry))
    test_rows = len(dossier.task.sample.ids) if dossier.task else details.get("test_rows")
    ratio = details["validation_rows"] / test_rows if test_rows and "validation_rows" in details else 1
    parts = (1, _SMALL_PUBLIC_PART) if dossier.venue.competition.is_on_kaggle else (1,)
    return [2 * noise * math.sqrt(1 + ratio / part) for part in parts]


def _order(validation: Array, public: Array, apart: float) -> tuple[int, int]:
    """How many pairs the host puts in validation's order, of how many untied ones that lie further `apart`."""
    clear = (np.subtract.outer(validation, validation) > apart) & np.not_equal.outer(public, public)
    return int((np.subtract.outer(public, public)[clear] > 0).sum()), int(clear.sum())
