"""Which two submissions should I pick as final?"""

import shlex
from dataclasses import dataclass

import numpy as np

from kagglebot.ledger.listing import entry_facts
from kagglebot.ledger.records import Entry, Status
from kagglebot.report.dossier import Dossier
from kagglebot.report.section import Section, counted, named, score, share
from kagglebot.results import Pick

_MOST_CONTENDERS = 20
_USABLE = (Status.COMPLETE, Status.PENDING)


@dataclass(frozen=True, kw_only=True)
class Picks(Section):
    picks: list[Pick]


def picks(dossier: Dossier) -> Section:
    if not dossier.ranked:
        return Section("None can be advised: no run has a validation score that can be ranked.")
    accepted = {one.tag: one for one in dossier.comparable if one.status in _USABLE}
    refused = {one.tag for one in dossier.comparable if one.status is Status.ERROR} - set(accepted)
    files = [one for one in dossier.ranked if one.tag not in refused]
    sent = list({one.tag: accepted[one.tag] for one in files if one.tag in accepted}.values())
    pool = sent or list({one.tag: one for one in files[::-1]}.values())
    if not pool:
        return Section("None can be advised: Kaggle could not score any of the files.", "warning")
    first, *others = sorted(pool, key=dossier.gain, reverse=True)
    if others:
        among = counted(len(pool), "submitted file" if sent else "file")
        chosen = [(first, f"It has the best validation score of {among}."), _second(dossier, first, others)]
        best = "best" if first.tag == files[0].tag else "best of those submitted"
        answer = f"Pick {named(first)}, which validates {best}, and {named(chosen[1][0])} as a second chance."
    else:
        chosen = [(first, "A second pick needs another file with a validation score.")]
        answer = f"Pick {named(first)}, the only candidate so far."
    venue, remarks = dossier.venue, _remarks(dossier, [entry for entry, _ in chosen])
    unsent = files[0].tag not in accepted and (not sent or dossier.gain(files[0]) > dossier.gain(first))
    if files[0].tag == first.tag and dossier.gain(files[0]) > dossier.gain(first):
        remarks.insert(0, f"{named(files[0]).capitalize()} wrote the very same file as {named(first)}.")
    if unsent and (not venue.competition.folder or venue.host.takes_submissions()):
        command = shlex.join(["kagglebot", "submit", files[0].file, "-c", venue.address, *venue.grading_options])
        remarks.insert(0, f"The best validation score, {named(files[0])}'s, has not been submitted: `{command}`")
    return Picks(
        answer if sent else f"Nothing is submitted yet; once it is, p{answer[1:]}",
        remarks=remarks,
        picks=[_pick(dossier, entry, reason) for entry, reason in chosen],
    )


def _pick(dossier: Dossier, entry: Entry, reason: str) -> Pick:
    file, sent = entry_facts(entry, dossier.venue.workspace)["file"], entry.status in _USABLE
    return Pick(file, entry.run_id, entry.ref, sent, entry.validation_score, entry.public_score, reason)


def _second(dossier: Dossier, first: Entry, others: list[Entry]) -> tuple[Entry, str]:
    """Kaggle counts the better of the two, so of equally good files the one least like the first adds most."""
    noise = dossier.noise(first) or 0
    close = [one for one in others if dossier.gain(first) - dossier.gain(one) <= noise][:_MOST_CONTENDERS]
    alike = "It validates within one standard error of the first"
    if unlike := [(*apart, one) for one in close if (apart := _difference(dossier, first, one))]:
        _, how, entry = max(unlike, key=lambda found: found[0])
        return entry, f"{alike}{f', and of {len(unlike)} such files it differs most' * (len(unlike) > 1)}: {how}."
    if other_recipe := next((one for one in close if one.recipe != first.recipe), None):
        return other_recipe, f"{alike}, and comes from another recipe, so it may fail in other ways."
    behind = score(dossier.gain(first) - dossier.gain(others[0]))
    return others[0], f"It has the next best validation score, {behind} behind."


def _difference(dossier: Dossier, first: Entry, other: Entry) -> tuple[float, str] | None:
    own, theirs = dossier.scorecard(first), dossier.scorecard(other)
    if not (own and theirs):
        return None
    rows, here, there = np.intersect1d(own.rows, theirs.rows, return_indices=True)
    if len(rows) < 2:
        return None
    a, b = (np.column_stack([one[at] for one in card.answers]) for card, at in ((own, here), (theirs, there)))
    if a.dtype.kind in "iu":
        differing = float((a != b).any(axis=1).mean())
        return differing, f"their answers differ on {share(differing)} of validation rows"
    apart = float(np.abs(a - b).mean())
    return apart, f"their validation predictions differ by {apart:.3g} on average"


def _remarks(dossier: Dossier, chosen: list[Entry]) -> list[str]:
    remarks, top, kind = [], dossier.best_public, dossier.kind
    if top and all(one.public_score != top.public_score for one in chosen):
        why = f"validates at {score(top.validation_score)}" if top in dossier.comparable else "has no such validation"
        remarks.append(f"The best {kind} score, {score(top.public_score)}, is {named(top)}'s, which {why}.")
    remarks.append(
        f"The picks go by validation. The best of many {kind} scores is partly luck with those test rows, "
        "and that luck does not carry over to the rows that decide the final ranking."
    )
    if unjudged := sum(one.status in _USABLE and one.basis != chosen[0].basis for one in dossier.history):
        remarks.append(f"Not considered, for lack of a comparable validation score: {counted(unjudged, 'submission')}.")
    if dossier.venue.competition.is_on_kaggle:
        remarks.append("Select them on the competition's Submissions page: Kaggle's API cannot.")
    return remarks
