"""Where do I stand?"""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from kagglebot.report import charts
from kagglebot.report.dossier import Dossier
from kagglebot.report.section import Section, counted, score, share
from kagglebot.submitting.leaderboard import Leaderboard


@dataclass(frozen=True, kw_only=True)
class Standing(Section):
    chart: str
    time: datetime
    rank: int | None
    teams: int
    marks: dict[str, float]
    """The scores that reach some places."""


def standing(dossier: Dossier) -> Section:
    best, board = dossier.best_public, dossier.leaderboard()
    ours = best.public_score if best else None
    if board is None:
        ranked = next((one for one in reversed(dossier.history) if one.rank and one.teams), None)
        last = f", but Kaggle last ranked the team {ranked.rank:,} of {ranked.teams:,}" if ranked else ""
        return Section(f"No leaderboard is at hand{last}.", remarks=["`kagglebot sync` fetches it."])
    scores, sign = np.array(board.scores), board.sign or dossier.public_sign or 1
    low, high = charts.usual_range(scores)
    rank, teams, answer = None, len(scores), f"No submission has a public score yet, among {len(scores):,} teams."
    if ours is not None:
        low, high = min(low, ours), max(high, ours)
        rank, level = 1 + int((sign * scores > sign * ours).sum()), int((scores == ours).sum())
        teams += not level and rank > teams  # the board is older than our score
        tie = f", level with {counted(level - 1, 'other')}" if level > 1 else ""
        answer = (
            f"The best public score, {score(ours)}, places {rank:,} of {teams:,} teams{tie}, "
            f"ahead of {share(float((sign * scores < sign * ours).mean()))} of them."
        )
    marks = {"first": 0, "top 10%": 0.1, "top 25%": 0.25, "median": 0.5}
    return Standing(
        answer,
        remarks=_outliers(board, sign, low, high),
        chart=charts.histogram(scores, (low, high), ours, "you", "public score"),
        time=board.time,
        rank=rank,
        teams=teams,
        marks={name: sorted(board.scores, reverse=sign > 0)[int(at * (len(scores) - 1))] for name, at in marks.items()},
    )


def _outliers(board: Leaderboard, sign: int, low: float, high: float) -> list[str]:
    gains, remarks = sign * np.array(board.scores), []
    worst, best = sorted((sign * low, sign * high))
    if gains.max() == (sign > 0) and (perfect := int((gains == gains.max()).sum())) < len(gains) / 2:
        remarks.append(f"{counted(perfect, 'team')} scored perfectly, which often means that the answers are public.")
    beyond = [
        f"{counted(len(own), 'team')} far {side} (to {score(sign * end(own))})"
        for own, side, end in ((gains[gains > best], "ahead", max), (gains[gains < worst], "behind", min))
        if len(own)
    ]
    return remarks + [f"Off the chart: {' and '.join(beyond)}."] * bool(beyond)
