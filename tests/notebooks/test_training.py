"""`run --on kaggle`."""

import base64
import io
import lzma
import os
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pytest

from kagglebot.notebooks import following, training
from tests import image_samples, stand_in, table_samples
from tests.stand_in_notebooks import Version

ON_KAGGLE = ("run", "toy", "--recipe", "good.toml", "--on", "kaggle")


def packed_in(version):
    packed = lzma.decompress(base64.b64decode(version.request["text"].split('"""')[1]))
    archive = zipfile.ZipFile(io.BytesIO(packed))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def not_run(monkeypatch):
    """For what happens around a notebook. Each ends at once, with these files."""
    files = {}

    def run(self, *arguments):
        self.files, self.log, self.status = files, "\n".join(f"line {number}" for number in range(99)), "COMPLETE"

    monkeypatch.setattr(Version, "run", run)
    return files


def test_the_stand_in_hides_our_package():
    version = Version({"text": "import kagglebot.pipeline"})
    version.run({}, [], {})
    assert "No module named 'kagglebot" in version.log


def test_a_private_notebook_trains_own_code_and_its_members_are_submitted_here(toy, own_recipe, pushed, cli):
    command = ("run", "toy", *own_recipe, "--metric", "mine.py:hits", "--json")
    result = cli(*command, "--on", "kaggle").json

    assert [(one["name"], one["reused"]) for one in result["members"]] == [("linear", False), ("Mine", False)]
    assert "cannot run on Kaggle" in result["left_out"]["Needy"]
    assert result["public_score"] == float(toy.submissions[0]["publicScore"]) > 0.6
    (version,) = pushed()
    assert version.request["isPrivate"]
    assert not version.request.get("enableInternet")
    files = packed_in(version)
    own = {name.removeprefix("workspace/") for name in files if name.startswith("workspace/")}
    assert own == {"mine.py", "needy.py", "helpers/numbers.py"}
    assert not any(stand_in.TOKEN.encode() in one for one in [*files.values(), version.request["text"].encode()])
    assert list(version.files) == ["members.npz"]
    assert list(cli(*command, "--on", "kaggle").json["left_out"]) == ["Needy"]
    here = cli(*command, "--no-submit").json
    assert [one["reused"] for one in here["members"]] == [True, True, False]


def test_an_interrupted_run_is_picked_up_and_a_finished_one_is_reused(toy, server, pushed, cli, configure, monkeypatch):
    configure(on="kaggle")
    server.faults["SaveKernel"].append("lose reply")
    server.faults["GetKernel"].extend(["drop"] * 10_000)
    assert cli(*ON_KAGGLE[:4]).status == 1
    server.faults["GetKernel"].clear()
    server.faults["GetKernelSessionStatus"].append(stand_in.RefusalError(404, "NotFound"))
    with monkeypatch.context() as patch:
        patch.setattr(following.Notebooks, "_ending", lambda *arguments: (_ for _ in ()).throw(KeyboardInterrupt))
        assert cli(*ON_KAGGLE[:4]).status != 0
    with closing(sqlite3.connect("submissions/ledger.db")) as database:
        assert database.execute("SELECT status, version FROM notebooks").fetchall() == [("pending", 1)]
    server.faults["GET"].extend(["cut", "html"])
    assert cli(*ON_KAGGLE[:4], "--json").json["submitted"]
    assert cli(*ON_KAGGLE[:4], "--json").json["members"][0]["reused"]
    assert (len(pushed()), len(toy.submissions)) == (1, 1)


def test_a_growing_recipe_gains_members_from_each_notebook(toy, pushed, cli, workspace):
    (workspace / "grow.toml").write_text('grow = true\n[[members]]\nmodel = "rf"\nparams = { trees = 5 }')
    command = ("run", "toy", "--recipe", "grow.toml", "--on", "kaggle", "--budget", "7s", "--no-submit", "--json")
    first, second = (cli(*command).json["members"] for _ in range(2))
    assert second[0]["reused"]
    assert {one["seed"] for one in second if not one["reused"]} - {one["seed"] for one in first}


def test_images_in_zips_train_on_a_gpu_notebook(server, competition, quick_recipe, pushed, cli):
    files = image_samples.zipped(image_samples.zipped(image_samples.by_id(300, 40), "train"), "test")
    files = {name: one if isinstance(one, bytes) else one.to_csv(index=False) for name, one in files.items()}
    competition.answers = stand_in.rows_of(files.pop("solution.csv").encode())
    competition.archive = stand_in.zipped(files)
    assert cli("run", *quick_recipe, "--on", "kaggle", "--json").json["public_score"] > 0.6
    assert (pushed()[0].request["enableGpu"], pushed()[0].request["machineShape"]) == (True, "NvidiaTeslaT4")


def test_a_fold_file_travels_and_a_data_set_is_attached(toy, server, pushed, cli, configure, workspace):
    table, signal = table_samples.rows(1000)
    more = table.assign(y=table_samples.classes(signal, [0, 1, 2]))[900:].drop(columns="id")
    server.datasets["someone+more-rows"] = stand_in.zipped({"rows.csv": more.to_csv(index=False)})
    (workspace / "folds.csv").write_text("fold\n" + "0\n1\n2\n" * 200)
    configure(folds="folds.csv", extra_data="someone/more-rows")
    assert cli(*ON_KAGGLE, "--json").json["validation_folds"] == [0, 1, 2]
    assert pushed()[0].request["datasetDataSources"] == ["someone/more-rows"]


@pytest.mark.skipif("NOTEBOOK_PYTHON" not in os.environ, reason="make test-kaggle-image runs it")
def test_every_table_model_runs_on_kaggles_libraries(toy, cli):
    result = cli("run", "toy", "--ensemble", "--on", "kaggle", "--budget", "70s", "--json").json
    assert not [reason for reason in result["left_out"].values() if "budget" not in reason]
    assert {"lightgbm", "catboost", "xgboost", "tabm", "kernel"} <= {one["model"] for one in result["members"]}


def test_a_failed_notebook_shows_the_end_of_its_log(toy, cli, workspace):
    cli("fetch", "toy")
    train = workspace / "data" / "toy" / "train.csv"
    train.write_text("".join(train.read_text().splitlines(True)[:-1]))
    ran = cli(*ON_KAGGLE)
    assert ran.status == 1
    assert "The end of its log:\nError: Kaggle's rows differ from yours" in ran.err


def test_a_pickle_is_never_loaded_and_the_next_run_pushes_afresh(toy, not_run, pushed, cli):
    np.savez(packed := io.BytesIO(), contents=np.array([{"members": []}], dtype=object))
    not_run["members.npz"] = packed.getvalue()
    ran = cli(*ON_KAGGLE)
    assert "Object arrays cannot be loaded" in ran.err
    assert ("line 98" in ran.err, "line 9\n" in ran.err) == (True, False)
    cli(*ON_KAGGLE)
    assert len(pushed()) == 2


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ({"error": "Maximum batch GPU session count of 2 reached."}, "GPU session count of 2"),
        ({"versionNumber": 1, "invalidCompetitionSources": ["toy"]}, "would not attach toy"),
        ("drop", "did not arrive"),
    ],
)
def test_a_push_that_fails_is_named(reply, words, toy, server, cli):
    server.faults["SaveKernel"].append(reply)
    ran = cli(*ON_KAGGLE)
    assert (ran.status, len(server.headers_of("SaveKernel"))) == (1, 1)
    assert words in ran.err


def test_an_exhausted_gpu_quota_is_named(competition, server, quick_recipe, pushed, cli):
    server.gpu_seconds_left = 0
    assert "0 minutes left until 2100-01-02" in cli("run", *quick_recipe, "--on", "kaggle").err
    server.faults["GetAcceleratorQuotaStatistics"].append(stand_in.RefusalError(404, "NotFound"))
    assert "weekly GPU quota" in cli("run", *quick_recipe, "--on", "kaggle").err
    assert not pushed()


def test_a_deleted_notebook_is_not_waited_for(toy, server, pushed, cli, configure):
    server.notebooks_may_start.clear()
    configure(notebook_timeout=0, list_lag=0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(following, "poll", lambda *arguments, **options: None)
        assert "has not ended yet" in cli(*ON_KAGGLE).err
    server.notebooks.clear()
    assert "kernels.get" in cli(*ON_KAGGLE).err


@pytest.mark.parametrize("allowed", [True, False])
def test_it_has_internet_only_for_pretrained_weights(allowed, competition, not_run, pushed, cli, configure, workspace):
    (workspace / "two.toml").write_text('[[members]]\nmodel = "backbone"\n[[members]]\nmodel = "rf"')
    configure(pretrained=allowed)
    cli("run", "--recipe", "two.toml", "--on", "kaggle")
    assert bool(pushed()[0].request.get("enableInternet")) == allowed


def test_what_could_not_work_is_refused_before_any_push(toy, folder, own_recipe, server, cli, workspace):
    assert "never sent there" in cli("run", folder, "--on", "kaggle").err
    assert "at most 10h" in cli(*ON_KAGGLE, "--budget", f"{training.MOST_BUDGET + 1}s").err
    (workspace / "helpers" / "numbers.py").write_text(
        f"STRENGTH = 2  # {np.random.default_rng(0).bytes(700_000).hex()}"
    )
    assert "With numbers.py, the notebook would pass" in cli("run", "toy", *own_recipe, "--on", "kaggle").err
    (workspace / "helpers" / "numbers.py").write_text(f"STRENGTH, TOKEN = 2, {stand_in.TOKEN!r}")
    assert "holds your Kaggle credentials" in cli("run", "toy", *own_recipe, "--on", "kaggle").err
    assert not server.headers_of("SaveKernel")
