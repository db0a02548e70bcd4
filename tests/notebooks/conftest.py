import pytest

OWN_CODE = """
import kagglebot
from sklearn.linear_model import LogisticRegression
from helpers.numbers import STRENGTH

def Mine():
    return LogisticRegression(C=STRENGTH)

@kagglebot.metric(needs="labels", greater_is_better=True)
def hits(truth, labels):
    return (truth == labels).mean()
"""
OWN_RECIPE = """
[[members]]
model = "linear"
[[members]]
model = "mine.py:Mine"
[[members]]
model = "needy.py:Needy"
"""


@pytest.fixture
def own_recipe(workspace, server):
    """Ours, the user's own, and one that needs a library which Kaggle lacks."""
    (workspace / "helpers").mkdir()
    (workspace / "helpers" / "numbers.py").write_text("STRENGTH = 2")
    (workspace / "mine.py").write_text(OWN_CODE)
    (workspace / "needy.py").write_text("import yaml\nfrom sklearn.svm import SVC as Needy")
    (workspace / "secret.py").write_text("PASSWORD = 'never sent'")
    (workspace / "own.toml").write_text(OWN_RECIPE)
    server.absent_modules.append("yaml")
    return ("--recipe", "own.toml")


@pytest.fixture
def pushed(server):
    return lambda: [version for versions in server.notebooks.values() for version in versions]
