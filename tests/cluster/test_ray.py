"""`run --on ray`, on a real cluster of two nodes on loopback. The nodes share nothing with the workspace."""

import json
import os
import time
from pathlib import Path
from threading import Thread

import numpy as np
import pytest

from kagglebot.cluster.connection import KEPT_TO_THIS_MACHINE
from tests import image_samples, samples, stand_in

SPY = """
import json, os, time
from sklearn.linear_model import LogisticRegression

class Spy(LogisticRegression):
    def fit(self, rows, labels):
        import ray
        context = ray.get_runtime_context()
        seen = {"node": context.get_node_id(), "cpus": context.get_assigned_resources(), "file": __file__}
        with open(%r, "a+") as file:
            file.seek(0)
            earlier, doomed = file.read(), %r
            due = doomed and '"rows": 600' in earlier and '"stuck": true' not in earlier  # after the refit
            seen["stuck"] = bool(due) and seen["node"] == doomed
            print(json.dumps(seen | {"rows": len(rows), "token": os.environ.get("KAGGLE_API_TOKEN")}), file=file)
        time.sleep(100 if seen["stuck"] else 4 if due else 0)  # or one node could do a whole wave
        return super().fit(rows, labels)
"""


@pytest.fixture
def cluster(monkeypatch):
    utils = pytest.importorskip("ray.cluster_utils")
    node = {"num_cpus": 1, "object_store_memory": 10**8, "include_dashboard": False}
    quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}
    with monkeypatch.context() as patch:
        for name, value in {"RAY_USAGE_STATS_ENABLED": "0", **KEPT_TO_THIS_MACHINE}.items():
            patch.setenv(name, value)
        running = utils.Cluster(initialize_head=True, head_node_args={**node, "_system_config": quick})
        running.second = running.add_node(**node)
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_ADDRESS", running.address)
    yield running
    running.shutdown()


def spied(workspace, tmp_path, doomed=None):
    (workspace / "spy.py").write_text(SPY % (str(tmp_path / "seen"), doomed))
    (workspace / "spy.toml").write_text('[[members]]\nmodel = "spy.py:Spy"\nfolds = 5\n[[members]]\nmodel = "linear"')
    (tmp_path / "seen").touch()
    return lambda: [json.loads(line) for line in (tmp_path / "seen").read_text().splitlines()]


def jobs_in(workspace):
    jobs = {}
    for path in workspace.glob("runs/*/*.npz"):
        with np.load(path) as job:
            jobs[path.name] = np.concatenate([job["validation"], job["test"]])
        path.unlink()
    return jobs


def test_two_nodes_predict_as_this_machine_does(cluster, quick_recipe, tmp_path, workspace, cli, monkeypatch):
    monkeypatch.setattr("kagglebot.training.runner.usable_cores", lambda: 2)  # a thread for each job, as on the nodes
    folder = image_samples.write(tmp_path / "photos", image_samples.by_id(200))
    assert cli("run", folder, *quick_recipe, "--on", "ray", "--device", "cpu", "--json").json["members"]
    there = jobs_in(workspace)
    for card in workspace.glob("runs/*/*.json"):
        card.unlink()
    cli("run", folder, *quick_recipe, "--device", "cpu")
    here = jobs_in(workspace)
    assert len(here) == 4
    assert all(np.array_equal(here[name], there[name]) for name in here)


def test_a_node_killed_in_mid_run_costs_only_its_jobs(cluster, toy, tmp_path, workspace, cli, monkeypatch):
    import ray

    seen, puts, put = spied(workspace, tmp_path, cluster.second.node_id), [], ray.put
    monkeypatch.setattr(ray, "put", lambda value: puts.append(value) or put(value))

    def kill():
        while not any(one["stuck"] for one in seen()):
            time.sleep(0.02)
        cluster.remove_node(cluster.second, allow_graceful=False)

    Thread(target=kill, daemon=True).start()
    ran = cli("run", "toy", "--recipe", "spy.toml", "--on", "ray", "--json")

    assert "Ray lost a job" in ran.err
    assert [(one["name"], one["folds"]) for one in ran.json["members"]] == [
        (name, [0, 1, 2, 3, 4]) for name in ("Spy", "linear")
    ]
    assert ran.json["submitted"]
    assert len({one["node"] for one in seen()}) == 2
    assert all(one["cpus"] == {"CPU": 1} and not Path(one["file"]).is_relative_to(workspace) for one in seen())
    assert len(puts) == 2  # the data, and the user's files


def test_a_local_instance_gets_no_credentials_and_asks_nothing_of_the_network(
    toy, server, tmp_path, workspace, cli, monkeypatch
):
    pytest.importorskip("ray")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    seen = spied(workspace, tmp_path)
    assert cli("run", "toy", "--recipe", "spy.toml", "--on", "ray", "--json").json["submitted"]
    assert seen()
    assert len(server.headers_of("GET")) == 1  # the download
    assert not any(one["token"] for one in seen())
    assert os.environ["KAGGLE_API_TOKEN"] == stand_in.TOKEN


def test_without_the_extra_it_says_what_to_install(tmp_path, cli, monkeypatch):
    monkeypatch.setattr("kagglebot.cluster.connection.find_spec", lambda name: None)
    ran = cli("run", samples.write(tmp_path / "empty", {}), "--on", "ray")
    assert (ran.status, "`ray` extra" in ran.err) == (2, True)
