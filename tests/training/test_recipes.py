import tomllib

import pytest

from kagglebot.errors import InputError
from kagglebot.training.recipe_files import find_recipe
from kagglebot.training.recipes import read_recipe
from kagglebot.workspace import Workspace
from tests import samples

DIGITS = samples.task_of(*samples.digits(200))


def test_classic_is_pinned_to_the_original_parameters(workspace):
    path = find_recipe("classic", Workspace(workspace))
    pinned = {member["model"]: member["params"] for member in tomllib.loads(path.read_text())["members"]}
    recipe = read_recipe(path, DIGITS)
    assert (recipe.combine, recipe.keep_all) == ("majority", True)
    assert pinned["rf"].items() >= {"trees": 1000, "min_samples_split": 5, "binarise": True}.items()
    assert pinned["mlp"].items() >= {"hidden": 500, "l2": 1e-4, "batch_size": 20, "epochs": 100}.items()
    assert pinned["lenet5"].items() >= {"maps": [20, 50], "batch_size": 500, "epochs": 30}.items()
    distortions = {
        "rotation",
        "zoom",
        "shift",
        "bend",
        "flip_horizontal",
        "flip_vertical",
        "fade",
        "average_views",
    }  # all off
    for entry in recipe.entries:
        assert set(type(entry.model).model_fields) - distortions == set(pinned[entry.name])


def test_images_holds_the_three_and_convnets(workspace):
    recipe = read_recipe(find_recipe("images", Workspace(workspace)), DIGITS)
    assert {entry.model.name for entry in recipe.entries} == {"rf", "mlp", "lenet5", "convnet"}


def test_a_users_recipe_is_found_before_ours(workspace):
    (workspace / "ensembles").mkdir()
    (workspace / "ensembles" / "images.toml").touch()
    assert find_recipe("images", Workspace(workspace)).parent == workspace / "ensembles"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("members = [", "not valid TOML"),
        ("members = []", "members: List should have at least 1"),
        ("members = [{ model = 'rf', shares = 2 }]", "unknown key 'members.0.shares'"),
        ("members = [{ model = 'rf', params = { tress = 2 } }]", "unknown key 'tress'"),
        ("members = [{ model = 'mlp', params = { dropout = [0, 1] } }]", "dropout.1"),
        ("members = [{ model = 'lightgbm' }]", "does not take images"),
        ("members = [{ model = 'rf', only_with = 'text' }]", "rules out every member"),
        ("members = [{ model = 'rf' }, { model = 'rf' }]", "two members named 'rf'"),
    ],
)
def test_a_mistake_is_named(text, words, tmp_path):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(InputError, match=words):
        read_recipe(tmp_path / "mine.toml", DIGITS)
