"""Every example in the pages on extending and on tactics, section by section, in a workspace of its own."""

import re
import shlex
from pathlib import Path

import pytest

from tests import samples, table_samples

DOCS = Path(__file__).parent.parent / "docs"
SECTIONS = {
    section.splitlines()[0]: blocks
    for page in ("extending.md", "tactics.md")
    for section in (DOCS / page).read_text(encoding="utf-8").split("\n## ")
    if (blocks := re.findall(r"^```(\w+)\n(.*?)^```", section, re.MULTILINE | re.DOTALL))
}
SHOWN = {
    "An estimator": ["HistGradientBoostingClassifier", "neighbours", "LogisticRegression"],
    "A network": ["Net"],
    "A feature set": ["difference", "after"],
    "A metric": ["Validation cost-"],
    "Folds and row weights": ["folds: 4, from folds.csv", "row weights: amount"],
    "Others' predictions": ["Imported", "chosen"],
    "From Python": ["submissions", "public_score"],
    "Extra training rows": ["300 from original.csv"],
    "Forecasting": ["3 series by shop, 120 days ahead", "NO", "seasonal"],
}


@pytest.mark.parametrize("title", SECTIONS)
def test_the_example_runs(title, cli, workspace, capsys):
    samples.write(workspace / "loans", table_samples.files(*table_samples.loans()))
    samples.write(workspace / "sales", table_samples.sales())
    more, failed = table_samples.loans(300, seed=1)
    more.assign(y=failed).drop(columns="id").to_csv("original.csv", index=False)
    (workspace / "ensembles").mkdir()
    shown = ""
    for language, text in SECTIONS[title]:
        if file := re.match(r"# (\S+)\n", text):
            (workspace / file[1]).write_text(text)
        elif language == "python":
            exec(text, {})
            shown += capsys.readouterr().out
        else:
            for line in text.splitlines():
                ran = cli(*shlex.split(line)[1:])
                assert (ran.status, "it failed" in ran.err) == (0, False), ran.err
                shown += ran.out + ran.err
    assert [words for words in SHOWN[title] if words not in shown] == []
