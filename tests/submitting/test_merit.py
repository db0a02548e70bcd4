from types import SimpleNamespace

import numpy as np

from kagglebot.ensemble.scorecard import Scorecard
from kagglebot.ledger.records import Bar, Status
from kagglebot.submitting.kept import Kept
from kagglebot.submitting.merit import Merit
from kagglebot.task.metrics import METRICS
from kagglebot.task.target import Target

ERRORS = np.random.default_rng(0).choice([-1.0, 1.0], 500)


def test_a_close_run_stands_in_for_lost_predictions_and_a_poor_one_does_not(tmp_path):
    target, kept = Target("y", ("y",), (), np.zeros(500), METRICS["rmse"]), Kept(tmp_path)
    merit = Merit(SimpleNamespace(metric=target.metric, targets=[target]), kept)

    def entry(score):
        facts = {"basis": "same", "validation_noise": 0.03, "status": Status.COMPLETE}
        return SimpleNamespace(file="a.csv", tag=f"kb-{score}", validation_score=score, **facts)

    def is_sent(score):
        kept.keep_scorecard(entry(score), Scorecard(np.arange(500), [ERRORS * score], np.zeros(0)))
        return not merit.objection(entry(score), Bar.BETTER, [entry(1.0)])

    assert [is_sent(score) for score in (2.0, 0.999, 1.01, 0.9995, 0.99)] == [False, False, False, False, True]
    assert is_sent(0.9)
