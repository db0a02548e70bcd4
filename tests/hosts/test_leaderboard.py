"""The leaderboard, by the real client from the stand-in."""

import pytest

from kagglebot.submitting.leaderboard import kept_leaderboard
from tests.stand_in import RIVALS, zipped


def test_sync_keeps_the_scores_and_no_names_and_leaves_the_data_alone(toy, cli, workspace):
    cli("fetch", "toy")
    data = {path: path.read_bytes() for path in (workspace / "data" / "toy").iterdir()}
    assert cli("sync", "toy").status == 0
    kept = workspace / "submissions" / "toy" / "kept"
    assert kept_leaderboard(kept).scores == list(RIVALS)
    assert "Team" not in (kept / "leaderboard.json").read_text()
    assert {path: path.read_bytes() for path in (workspace / "data" / "toy").iterdir()} == data


def test_the_older_header_and_a_team_with_no_score(toy, cli, workspace):
    text = '\ufeffTeamId,TeamName,SubmissionDate,Score\r\n1,"a,\nb",2019,0.3\r\n2,猫,2019,0.5\r\n3,c,2019,\r\n'
    toy.leaderboard_file = zipped({"toy-publicleaderboard.csv": text})
    cli("sync", "toy")
    board = kept_leaderboard(workspace / "submissions" / "toy" / "kept")
    assert (board.scores, board.sign) == ([0.3, 0.5], -1)


@pytest.mark.parametrize("fault", ["html", "cut"])
def test_a_bad_download_keeps_the_last_good_one(fault, toy, cli, server, workspace):
    cli("sync", "toy")
    toy.rivals = (0.1,)
    server.faults["DownloadLeaderboard"].append(fault)
    ran = cli("sync", "toy")
    assert (ran.status, "The leaderboard was not brought up to date" in ran.err) == (0, True)
    assert kept_leaderboard(workspace / "submissions" / "toy" / "kept").scores == list(RIVALS)
