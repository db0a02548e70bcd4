"""Successive runs in one workspace: does the held-out score hold as the validation score is mined?

python -m benchmarks.growth COMPETITION [COMPETITION ...] [--runs 5] [--budget 60s]

Each COMPETITION holds data/ in Kaggle's layout, competition.json, and answers.csv, which only the grader reads.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.tables import Grader
from benchmarks.timing import markdown, timed

HEADER = ["Competition", "Run", "Members", "New", "Validation", "Held out", "Gain on run 1", "Seconds"]


def successive_runs(competition: Path, runs: int, budget: str) -> Iterator[list[str]]:
    grader, first = Grader(competition), None
    metric = grader.task.metric
    command = [
        "-m",
        "kagglebot",
        "run",
        str(competition / "data"),
        "--ensemble",
        "--budget",
        budget,
        "--metric",
        metric.name,
    ]
    with TemporaryDirectory() as workspace:
        for number in range(1, runs + 1):
            output, seconds, _, _ = timed([*command, "--json"], Path(workspace))
            result = json.loads(output)
            score, resampled = grader.scores(Path(result["submission"]))
            first = first or (score, resampled)
            gain = f"{metric.sign * (score - first[0]):+.4f} ± {(resampled - first[1]).std():.4f}"
            yield [
                f"{competition.name} ({metric.name})" * (number == 1),
                str(number),
                str(len(result["members"])),
                str(sum(not member["reused"] for member in result["members"])),
                f"{result['validation_score']:.4f} ± {result['validation_noise']:.4f}",
                f"{score:.4f}",
                gain * (number > 1),
                f"{seconds:.0f}",
            ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("competitions", nargs="+", type=lambda text: Path(text).resolve(), metavar="COMPETITION")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--budget", default="60s")
    given = parser.parse_args()
    print(
        markdown(HEADER, [row for one in given.competitions for row in successive_runs(one, given.runs, given.budget)])
    )


if __name__ == "__main__":
    main()
