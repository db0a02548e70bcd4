from dataclasses import replace

import numpy as np

from kagglebot.models.rf import RandomForest
from kagglebot.training.store import Job, JobResult, Store

JOB = Job(RandomForest(), seed=0, fold=0, split="data")


def test_the_key_covers_everything_that_changes_a_result(monkeypatch):
    changes = [{}, {"model": RandomForest(trees=3)}, {"seed": 1}, {"fold": 1}, {"split": "other"}]
    keys = {replace(JOB, **change).key for change in changes}
    monkeypatch.setattr(RandomForest, "version", RandomForest.version + 1)
    assert len(keys | {JOB.key}) == len(changes) + 1


def test_a_result_comes_back_and_a_damaged_one_counts_as_absent(tmp_path):
    store = Store(tmp_path / "runs")
    assert store.load(JOB.key) is None
    store.save(JOB.describe(), JobResult(np.eye(2), np.eye(3), {"device": "cpu"}))
    assert (store.load(JOB.key).test == np.eye(3)).all()
    (path,) = store.folder.glob("*.npz")
    path.write_bytes(path.read_bytes()[:200])
    assert store.load(JOB.key) is None
