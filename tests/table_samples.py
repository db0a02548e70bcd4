"""Small made-up table competitions."""

import numpy as np
import pandas as pd

from kagglebot.task.findings import Hints
from kagglebot.task.understand import understand
from tests import samples

QUICK_RECIPE = """
[[members]]
model = "lightgbm"
params = { rounds = 40 }

[[members]]
model = "linear"
params = { steps = 30 }
"""

LINEAR_RECIPE = """
[[members]]
model = "linear"
params = {{ steps = 20, penalty = {} }}
"""


def rows(count=450, seed=0):
    """Features, and a signal that they determine."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "id": range(count),
            "size": random.normal(size=count).round(3),
            "colour": random.choice(["red", "green", "blue"], count),
            "noise": random.normal(size=count).round(3),
        }
    )
    return table, table["size"] + table["colour"].map({"red": -1.0, "green": 0.0, "blue": 1.0})


def classes(signal, labels):
    """Equally common, in the order of the signal."""
    return pd.qcut(signal.rank(method="first"), len(labels), labels=False).map(dict(enumerate(labels)))


def files(table, targets, example=None, held=None):
    """A competition's files by name. The last third is held out, unless `held` marks other rows."""
    targets = pd.DataFrame({"y": targets} if isinstance(targets, pd.Series) else targets)
    held = np.arange(len(table)) >= len(table) * 2 // 3 if held is None else held
    solution = pd.concat([table.iloc[:, 0], targets], axis=1)[held]
    return {
        "train.csv": pd.concat([table, targets], axis=1)[~held],
        "test.csv": table[held],
        "sample_submission.csv": solution.iloc[:, :1].assign(**(example or targets.iloc[0].to_dict())),
        "solution.csv": solution,
    }


def understood(folder, given, **hints):
    return understand(samples.write(folder, given), None, Hints(**hints))


def conclusions(task, topic):
    return [finding.conclusion for finding in task.findings if finding.topic == topic]


def loans(count=600, seed=0):
    """A loan fails when it is large beside the income."""
    random = np.random.default_rng(seed)
    income, amount = random.lognormal(10, 1, (2, count)).round()
    table = pd.DataFrame(
        {"id": range(count), "income": income, "amount": amount, "purpose": random.choice(["car", "home"], count)}
    )
    return table, pd.Series((amount / income * random.lognormal(0, 0.3, count) > 1).astype(int))


def sales(shops=("north", "south", "west"), days=1100, ahead=120):
    """Files of a forecast. Sales grow, follow the week, and double on Norway's national day."""
    table = pd.merge(
        pd.Series(pd.date_range("2018-06-01", periods=days), name="date"), pd.Series(shops, name="shop"), "cross"
    )
    day, size = (table["date"] - table["date"].min()).dt.days, 1 + pd.factorize(table["shop"])[0]
    sold = 100 * size * np.exp(day / 1500) * np.where(table["date"].dt.day_of_week > 4, 1.3, 1)
    sold *= np.where(table["date"].dt.strftime("%m-%d") == "05-17", 2, 1) * np.random.default_rng(0).lognormal(
        0, 0.02, len(day)
    )
    return files(table.reset_index(names="id"), sold.round(2), held=(day >= days - ahead).to_numpy())
