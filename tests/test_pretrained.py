"""Those that are marked need the extra: `make test-kaggle-image`."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from kagglebot.models.base import Pace
from kagglebot.models.pretrained.backbone import Backbone
from kagglebot.models.pretrained.base import download_weights, stored_weights
from kagglebot.training import weights
from tests import image_samples, samples

RESNET, MINILM = "timm/resnet18.a1_in1k", "sentence-transformers/all-MiniLM-L6-v2"
TEXT_RECIPE = '[[members]]\nmodel = "tfidf"\n[[members]]\nmodel = "sentences"\n[[members]]\nmodel = "sentence-kernel"\n'
KINDS = {
    "animal": ["dog horse cat sheep rabbit lion", "wolf goat tiger"],
    "vehicle": ["truck bus bicycle van scooter tractor", "motorcycle taxi jeep"],
}


@pytest.fixture(scope="session")
def downloaded():
    """Before the stand-in takes the network's place."""
    pytest.importorskip("timm")
    return {name: stored_weights(name) or download_weights(name) for name in (RESNET, MINILM)}


@pytest.fixture
def texts(tmp_path, workspace):
    """Test's nouns are not in train, so only a model that knows English can tell their kind."""
    (workspace / "text.toml").write_text(TEXT_RECIPE)
    frames = ["yesterday we saw a {} near {}", "there is a {} behind the {}", "her {} was left at the {}"]
    train, test = (
        pd.DataFrame(
            {"text": frame.format(noun, place), "kind": kind}
            for kind, nouns in KINDS.items()
            for noun in nouns[side].split()
            for frame in frames
            for place in ("school", "church", "market", "river")
        ).reset_index(names="id")
        for side in (0, 1)
    )
    files = {"train.csv": train, "test.csv": test[["id", "text"]], "solution.csv": test[["id", "kind"]]}
    return samples.write(tmp_path / "texts", files | {"sample_submission.csv": test[["id"]].assign(kind="animal")})


@pytest.fixture
def photos(tmp_path):
    files = image_samples.by_id(200, 40, side=90, relabel=lambda labels: (labels == 0) + 2 * (labels == 1))
    return image_samples.write(tmp_path / "photos", files)


def backbone(workspace, params):
    (workspace / "one.toml").write_text(f'[[members]]\nmodel = "backbone"\nfolds = 2\nparams = {{ {params} }}\n')
    return ("--recipe", "one.toml", "--json")


def test_without_the_extra_the_run_goes_on_and_says_so(texts, cli, monkeypatch):
    monkeypatch.setattr(weights, "find_spec", lambda name: None)
    ran = cli("run", texts, "--recipe", "text.toml", "--json")
    assert [member["name"] for member in ran.json["members"]] == ["tfidf"]
    assert "Left out sentences: it needs kagglebot's `pretrained` extra" in ran.err
    assert "`pretrained` extra" in cli("run", texts, "--model", "sentences").err


def test_one_setting_turns_them_off_before_any_download(texts, cli, configure, monkeypatch):
    monkeypatch.setattr(weights, "find_spec", lambda name: True)
    configure(pretrained=False)
    left_out = cli("run", texts, "--recipe", "text.toml", "--json").json["left_out"]
    assert left_out == dict.fromkeys(["sentences", "sentence-kernel"], weights.TURNED_OFF)


def test_pixel_columns_get_no_backbone(folder, cli):
    result = cli("run", folder, "--ensemble", "--budget", "3s", "--json").json
    assert "backbone" not in {*result["left_out"], *(member["name"] for member in result["members"])}


@pytest.mark.pretrained
def test_embeddings_know_words_that_train_lacks(downloaded, texts, cli):
    scores = {
        name: cli("run", texts, "--model", name, "--json").json["public_score"]
        for name in ("tfidf", "sentences", "sentence-kernel")
    }
    assert scores["tfidf"] < 0.6
    assert min(scores["sentences"], scores["sentence-kernel"]) > 0.9


@pytest.mark.pretrained
def test_without_the_network_the_run_goes_on_and_says_so(downloaded, texts, cli, workspace):
    (workspace / "text.toml").write_text(TEXT_RECIPE + 'params = { weights = "nobody/never-downloaded" }')
    result = cli("run", texts, "--recipe", "text.toml", "--json").json
    assert [member["name"] for member in result["members"]] == ["tfidf", "sentences"]
    assert "nobody/never-downloaded, could not be downloaded" in result["left_out"]["sentence-kernel"]


@pytest.mark.pretrained
@pytest.mark.parametrize("params", ["fine_tune = false", "fine_tune = true, epochs = 4"])
def test_a_backbone_learns_frozen_or_fine_tuned(params, downloaded, photos, cli, workspace):
    result = cli("run", photos, *backbone(workspace, f"side = 64, {params}"), "--metric", "balanced-accuracy").json
    assert result["public_score"] > 0.8
    assert result["members"][0]["params"]["weights"] == RESNET


@pytest.mark.pretrained
def test_weights_may_lie_in_a_folder(downloaded, photos, cli, workspace):
    (workspace / "mine").symlink_to(downloaded[RESNET])
    result = cli("run", photos, *backbone(workspace, 'weights = "mine", side = 32, fine_tune = false')).json
    assert result["members"][0]["params"]["weights"] == str(workspace / "mine")


@pytest.mark.parametrize(
    ("seconds", "fine_tune", "side"), [(1000, True, 224), (120, True, 128), (30, False, 224), (5, False, 96)]
)
def test_the_budget_chooses_between_a_head_and_fine_tuning(seconds, fine_tune, side):
    model = Backbone(side=224).shaped(seconds, lambda model: Pace(10, 100))
    assert (model.fine_tune, model.side) == (fine_tune, side)


def test_photos_fall_back_on_the_convnet_if_the_backbone_cannot_load(photos, cli, monkeypatch):
    monkeypatch.setattr("kagglebot.venue.find_spec", lambda name: True)
    monkeypatch.setattr(weights, "find_spec", lambda name: None)
    result = cli("run", photos, "--budget", "3s", "--json").json
    assert (result["recipe"], list(result["left_out"])) == ("convnet", ["backbone"])


def test_turning_them_off_withdraws_a_waiting_file_that_used_them(toy, cli, configure, workspace):
    toy.daily_limit = 0
    cli("run", "toy", "--recipe", "good.toml")
    with closing(sqlite3.connect(workspace / "submissions" / "ledger.db")) as database, database:
        database.execute("UPDATE runs SET details = json_set(details, '$.members[0].params.weights', 'any')")
    toy.daily_limit = 5
    configure(pretrained=False)
    result = cli("run", "toy", "--recipe", "weak.toml", "--json").json
    assert result["sent"] == result["submission"]
