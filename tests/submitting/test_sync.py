import csv
import io
import shutil

from tests.stand_in import RefusalError

BY_HAND = b"id,y\n" + b"".join(b"%d,0\n" % row for row in range(600, 900))


def test_a_lost_ledger_is_rebuilt_from_every_page(toy, cli, workspace):
    for ref in range(1, 46):
        toy.accept(ref, BY_HAND, f"try {ref}", "mine.csv", "teammate")
    toy.next_day()
    before = cli("run", "toy", "--recipe", "good.toml", "--json").json
    shutil.rmtree(workspace / "submissions")

    *by_hand, ours = cli("sync", "toy", "--json").json

    assert [(entry["ref"], entry["file"], entry["submitted_by"]) for entry in by_hand] == [
        (ref, "mine.csv", "teammate") for ref in range(1, 46)
    ]
    assert (ours["recipe"], ours["public_score"]) == ("good", before["public_score"])
    assert round(ours["validation_score"], 5) == round(before["validation_score"], 5)
    assert (ours["rank"], ours["teams"], ours["percentile"]) == (toy.rank(), 5, 100 - 20 * (toy.rank() - 1))
    assert cli("sync", "toy", "--json").json == [*by_hand, ours]


def test_scores_that_come_later_are_filled_in_and_never_taken_away(toy, cli, configure):
    configure(score_timeout=0)
    toy.list_lag = 1000
    assert cli("run", "toy", "--recipe", "good.toml", "--json").json["status"] == "pending"
    toy.submissions[0] |= {"listedAt": 0, "privateScore": "0.5"}
    toy.disabled = True
    assert cli("run", "toy", "--recipe", "good.toml").status == 1
    (entry,) = cli("ledger", "toy", "--json").json
    assert (entry["status"], entry["private_score"], entry["recipe"]) == ("complete", 0.5, "good")
    assert "private" in cli("ledger", "toy").out
    toy.submissions[0] |= {"status": "PENDING", "publicScore": "", "privateScore": ""}
    assert cli("sync", "toy", "--json").json == [entry]


def test_a_list_that_fails_half_way_is_an_error(toy, cli, server):
    for ref in range(1, 30):
        toy.accept(ref, BY_HAND)
    server.faults["ListSubmissions"].extend([None, RefusalError(401, "Unauthorized")])
    assert cli("sync", "toy").status == 1


def test_the_export_keeps_text_as_text(toy, cli):
    toy.accept(1, BY_HAND, '=HYPERLINK("x"),\n猫', "-1+1.csv", "@teammate")
    toy.submissions[0]["publicScore"] = "-0.25"
    cli("sync", "toy")
    (row,) = csv.DictReader(io.StringIO(cli("ledger", "toy", "--csv").out))
    assert (row["description"], row["file"]) == ('\'=HYPERLINK("x"),\n猫', "'-1+1.csv")
    assert (row["submitted_by"], row["public_score"], row["private_score"]) == ("'@teammate", "-0.25", "")
