"""What the report concludes from a ledger."""

import pytest

from kagglebot.hosts.competition import resolve
from kagglebot.report.dossier import gather
from kagglebot.report.picks import picks
from kagglebot.report.standing import standing
from kagglebot.report.trend import trend
from kagglebot.report.trust import trust
from kagglebot.submitting.leaderboard import Leaderboard
from kagglebot.venue import Venue
from kagglebot.workspace import Workspace
from tests.report.histories import invent


@pytest.fixture
def dossier(workspace):
    def make(scores, board=None, competition="toy", **facts):
        invent(workspace, resolve(competition, Workspace(workspace)).key, scores, **facts)
        venue, kept = Venue.open(workspace, competition), board and Leaderboard(time=0, scores=board)
        return gather(venue, venue.ledger.history(venue.competition.key), lambda: kept)

    return make


@pytest.mark.parametrize(
    ("scores", "facts", "start"),
    [
        ([0.8], {}, "Too early"),
        ([0.8, 0.9], {}, "Yes: validation accuracy went from 0.80000 to 0.90000"),
        ([0.8, 0.9], {"metric": "rmse"}, "No:"),
        ([0.9, 0.8], {"metric": "cost-1a2b3c", "greater_is_better": False}, "Yes"),
        ([0.9, 0.8], {"metric": "cost-1a2b3c"}, "It cannot be told"),
        ([0.8, 0.803], {}, "Not clearly"),
        ([0.8, 0.808], {}, "Yes"),
        ([0.8] * 99 + [0.808], {}, "Not clearly"),
    ],
)
def test_progress_respects_direction_noise_and_the_number_of_tries(scores, facts, start, dossier):
    assert trend(dossier(scores, **facts)).answer.startswith(start)


def test_a_plateau_is_named(dossier):
    assert "the 10 runs since run 3" in trend(dossier([0.7, 0.9] + [0.9005] * 10)).remarks[0]


def test_scores_on_other_data_are_not_compared(dossier):
    dossier([(0.99, 0.7)], data="leaky")
    known = dossier([(0.8, 0.8), (0.7, 0.7)])
    assert trend(known).answer.startswith("No: of 2 runs")
    assert [pick.validation_score for pick in picks(known).picks] == [0.8, 0.7]
    assert "Not considered, for lack of a comparable validation score: 1 submission." in picks(known).remarks


@pytest.mark.parametrize(
    ("scores", "start"),
    [
        ([0.8], "Too early"),
        ([(0.8, 0.801)], "So far"),
        ([(0.7, 0.701), (0.8, 0.799), (0.9, 0.9)], "Yes"),
        ([(0.8, 0.792)], "Probably"),
        ([(0.7, 0.65), (0.8, 0.75), (0.9, 0.85)], "Not as a forecast, though it ranks runs well"),
        ([(0.7, 0.9), (0.8, 0.8), (0.9, 0.7)], "Not for ranking"),
        ([(0.7, 0.65), (0.8, 0.8), (0.9, 0.95)], "Only partly"),
    ],
)
def test_trust(scores, start, dossier):
    assert trust(dossier(scores)).answer.startswith(start)


def test_validation_is_not_held_against_another_metric(dossier, workspace):
    (workspace / "data" / "toy").mkdir(parents=True)
    (workspace / "data" / "toy" / ".competition.json").write_text('{"metric": "Log Loss"}')
    known = dossier([(0.8, 0.3), (0.9, 0.4)])
    assert "you validate by accuracy, and Kaggle by Log Loss" in trust(known).answer
    assert (known.best_public.public_score, known.ranked[0].validation_score) == (0.3, 0.9)


def test_picks_go_by_validation_and_say_what_they_pass_over(dossier):
    chosen = picks(dossier([(0.5, 0.1), (0.3, 0.35), (0.31, 0.33), 0.2], metric="rmse"))
    assert [pick.validation_score for pick in chosen.picks] == [0.3, 0.31]
    assert "kagglebot submit submissions/0.2.csv -c toy" in chosen.remarks[0]
    assert chosen.remarks[1] == "The best public score, 0.10000, is run 2's, which validates at 0.50000."


def test_a_local_score_is_not_called_public(dossier):
    known = dossier([(0.8, 0.8), (0.9, 0.7)], competition="./gone")
    said = " ".join([trust(known).answer, *trust(known).remarks, *picks(known).remarks])
    assert "local score" in said
    assert "public" not in said


def test_the_place_counts_ties_and_names_outliers(dossier):
    crowd = [round(0.8 - place / 1000, 3) for place in range(40)]
    placed = standing(dossier([(0.8, 0.79)], board=[1, 1, *sorted([*crowd, 0.79], reverse=True), 0.1]))
    assert (
        placed.answer
        == "The best public score, 0.79000, places 13 of 44 teams, level with 1 other, ahead of 68.2% of them."
    )
    assert placed.remarks[0].startswith("2 teams scored perfectly")
    assert placed.remarks[1] == "Off the chart: 2 teams far ahead (to 1.00000) and 1 team far behind (to 0.10000)."


def test_the_place_by_a_loss(dossier):
    assert standing(dossier([(0.5, 0.45), (0.4, 0.9)], board=[0.3, 0.4, 0.45, 0.5, 4.7], metric="rmsle")).rank == 3
