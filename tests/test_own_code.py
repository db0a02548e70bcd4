"""Users' own models, feature sets and metrics."""

from pathlib import Path

import numpy as np
import pytest

from kagglebot import InputError, own_code
from tests import samples
from tests.table_samples import classes, files, rows

TABLE, SIGNAL = rows()
CODE = """
from sklearn.linear_model import Ridge
from helper import strength

SCALE = 1

def first():
    return Ridge(alpha=SCALE * strength())

def second():
    return Ridge(alpha=2)
"""


@pytest.fixture
def run(cli, tmp_path, workspace):
    def go(members, *options, given=None):
        (workspace / "mine.toml").write_text(f"members = [{members}]")
        folder = samples.write(tmp_path / "data", given or files(TABLE, SIGNAL * 10 + 500))
        return cli("run", folder, "--recipe", "mine.toml", "--json", *options)

    return go


@pytest.mark.parametrize(
    ("file", "old", "new", "reused"),
    [
        ("own.py", "alpha=2", "alpha=3", [True, False, True]),
        ("own.py", "SCALE = 1", "SCALE = 9", [False, True, True]),
        ("helper.py", "1.0", "5.0", [False, True, True]),
        ("own.py", "SCALE = 1", "import os  # a thought\nSCALE  =  1", [True, True, True]),
    ],
)
def test_an_edit_retrains_only_the_members_that_it_can_affect(file, old, new, reused, run, workspace):
    (workspace / "own.py").write_text(CODE)
    (workspace / "helper.py").write_text("def strength():\n    return 1.0\n")
    members = '{ model = "own.py:first" }, { model = "own.second" }, { model = "linear" }'
    before = run(members).json
    assert before["public_score"] < 1
    (workspace / file).write_text((workspace / file).read_text().replace(old, new))
    after = run(members).json["members"]
    assert [member["reused"] for member in after] == reused
    assert [
        one["validation_score"] == other["validation_score"]
        for one, other in zip(before["members"], after, strict=True)
    ] == reused


def test_a_transformer_is_fitted_inside_each_fold(run, workspace):
    (workspace / "leak.py").write_text(
        "class Memory:\n"
        "    def fit(self, rows, y):\n        self.known = dict(zip(rows['noise'], y))\n"
        "    def transform(self, rows):\n        return rows['noise'].map(self.known)\n"
    )
    random = np.random.default_rng(0)
    given = files(
        TABLE.assign(noise=random.normal(size=450)),
        classes(TABLE["id"].sample(frac=1, random_state=0, ignore_index=True), [0, 1]),
    )
    result = run('{ model = "rf", params = { trees = 10, features = "leak.py:Memory" } }', given=given).json
    assert 0.35 < result["validation_score"] < 0.65


def test_a_ready_pipeline_gets_the_tables_own_columns(run, workspace):
    (workspace / "own.py").write_text(
        "from sklearn.compose import make_column_transformer\nfrom sklearn.linear_model import LinearRegression\n"
        "from sklearn.pipeline import make_pipeline\nfrom sklearn.preprocessing import OneHotEncoder\n"
        "columns = make_column_transformer((OneHotEncoder(), ['colour']), ('passthrough', ['size']))\n"
        "pipeline = make_pipeline(columns, LinearRegression())\n"
    )
    assert run('{ model = "own.py:pipeline", params = { features = "raw" } }').json["public_score"] < 1e-3


def test_images_take_an_estimator_and_a_network_that_calls_view(run, workspace):
    (workspace / "own.py").write_text(
        "from torch import nn\nclass Net(nn.Module):\n    def __init__(self, shape, classes):\n"
        "        super().__init__()\n"
        "        self.filters, self.head = nn.Conv2d(shape[0], 8, 4, 4), nn.Linear(392, classes)\n"
        "    def forward(self, images):\n        return self.head(self.filters(images).relu().view(len(images), -1))\n"
    )
    members = '{ model = "own.py:Net", params = { epochs = 5, learning_rate = 0.01 } }, { model = "sklearn.svm.SVC" }'
    result = run(members, given=samples.tables(*samples.digits(460))).json
    assert [member["validation_score"] > 0.6 for member in result["members"]] == [True, True]


def test_a_members_failure_leaves_it_out_with_the_cause(run):
    result = run(
        '{ model = "linear" }, { model = "sklearn.svm.SVC" }, { model = "sklearn.svm.SVR", params = { c = 1 } }'
    ).json
    assert "needs a regressor" in result["left_out"]["SVC"]
    assert "'c'" in result["left_out"]["SVR"]


@pytest.mark.parametrize(
    ("path", "words"),
    [("absent.py:Net", "FileNotFoundError"), ("broken.py:Net", "SyntaxError"), ("sklearn.svm.Nope", "AttributeError")],
)
def test_code_that_cannot_be_loaded_is_named(path, words, workspace):
    (workspace / "broken.py").write_text("class Net(")
    with pytest.raises(InputError, match=f"{path} cannot be loaded: {words}"):
        own_code.load(path, workspace)


def test_a_metric_gets_trains_labels_and_moves_the_threshold(run, workspace):
    (workspace / "own.py").write_text(
        "import kagglebot\n@kagglebot.metric(needs='labels', greater_is_better=True)\n"
        "def profit(truth, answers):\n    return 100 * ((answers == 'yes') * (10 * (truth == 'yes') - 1)).mean()\n"
        "def bare(truth, answers):\n    return 0\n"
    )
    given = files(TABLE, classes(SIGNAL + 5 * TABLE["id"].map(lambda row: row % 7 / 7), ["no", "yes"]))
    result = run('{ model = "linear" }', "--metric", "own.py:profit", given=given).json
    assert result["validation_score"] == pytest.approx(result["public_score"], rel=0.3)
    assert Path(result["submission"]).read_text().count("yes") > 100
    assert "@kagglebot.metric" in run('{ model = "linear" }', "--metric", "own.py:bare", given=given).err


def test_the_hosts_metric_name_is_never_run_as_code(toy, cli, workspace):
    (workspace / "own.py").write_text("open('ran', 'w').close()")
    toy.metric = "own.py:score"
    assert cli("inspect", "toy").status == 2
    assert not (workspace / "ran").exists()


def test_an_edit_to_a_metric_retrains_nothing(run, workspace):
    code = "import kagglebot, numpy\n@kagglebot.metric(needs='numbers', greater_is_better=True)\n"
    results = []
    for scale in (1, 100):
        (workspace / "own.py").write_text(f"{code}def r(y, p):\n    return {scale} * numpy.corrcoef(y, p)[0, 1]\n")
        results.append(run('{ model = "linear" }', "--metric", "own.py:r").json)
    assert results[1]["validation_score"] == pytest.approx(100 * results[0]["validation_score"])
    assert (results[1]["members"][0]["reused"], results[0]["metric"] != results[1]["metric"]) == (True, True)


def test_a_helper_in_a_folder_that_the_code_puts_on_the_path_is_followed(workspace, monkeypatch):
    (workspace / "src").mkdir()
    monkeypatch.syspath_prepend(workspace / "src")
    (workspace / "own.py").write_text("from deep_helper import size\n")
    fingerprints = set()
    for size in (1, 2):
        (workspace / "src" / "deep_helper.py").write_text(f"size = {size}")
        fingerprints.add(own_code.load("own.py:size", workspace))
        assert own_code.loaded("own.py:size") == size
    assert len(fingerprints) == 2
