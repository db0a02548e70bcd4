import pytest

from kagglebot.errors import InputError
from kagglebot.hosts.competition import resolve
from kagglebot.workspace import Workspace


@pytest.mark.parametrize(
    "text", ["titanic", " Titanic ", "https://www.kaggle.com/c/titanic/data?x=1", "kaggle.com/competitions/titanic"]
)
def test_slugs_and_addresses(text, workspace):
    competition = resolve(text, Workspace(workspace))
    assert (competition.key, competition.folder) == ("titanic", None)


def test_two_folders_with_one_name_are_two_competitions(workspace):
    keys = [resolve(text, Workspace(workspace)).key for text in ("a/data", "b/data", str(workspace / "a" / "data"))]
    assert keys[0] != keys[1]
    assert keys[0] == keys[2]


def test_a_folder_inside_the_workspace_moves_with_it(tmp_path):
    assert resolve("./x", Workspace(tmp_path / "old")).key == resolve("./x", Workspace(tmp_path / "new")).key


def test_a_bare_name_that_is_also_a_folder_is_a_question(workspace):
    (workspace / "titanic").mkdir()
    with pytest.raises(InputError, match=r"\./titanic"):
        resolve("titanic", Workspace(workspace))
