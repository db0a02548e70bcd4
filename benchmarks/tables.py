"""kagglebot beside AutoGluon on table and text competitions, one command at a time.

python -m benchmarks.tables RESULTS ARENA [ARENA ...] [--peer-python PYTHON] [--only SLUG ...]

Each ARENA is one split of every competition: SLUG/data/ in Kaggle's layout, SLUG/competition.json, and
SLUG/answers.csv, which only the grader reads. Small competitions run on every arena and large ones on the first.
RESULTS keeps each finished run, so a stopped benchmark carries on.
PYTHON has autogluon.tabular[lightgbm,catboost,xgboost,fastai].
"""

import argparse
import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import markdown, timed
from kagglebot.task.findings import Hints
from kagglebot.task.grading import beside_truth
from kagglebot.task.metrics import Metric
from kagglebot.task.understand import understand

OUR_SECONDS, PEER_SECONDS = 60, 120
PRESETS = ("best_quality_v150", "medium_quality")
SMALL_ROWS = 3000
RESAMPLES = 200


@dataclass(frozen=True)
class Graded:
    """One contender on one split."""

    score: float
    resampled: np.ndarray
    """Its scores on bootstrap draws that every contender shares."""
    seconds: float
    gigabytes: float
    validation: float | None = None


class Grader:
    """Scores files on a competition's held-out answers, and on the same bootstrap draws of them."""

    def __init__(self, competition: Path, seed: int = 0) -> None:
        metric = json.loads((competition / "competition.json").read_text())["metric"]
        self.task, self.answers = (
            understand(competition / "data", None, Hints(metric=metric)),
            competition / "answers.csv",
        )
        rows = len(self.task.sample.ids)
        self.draws = np.random.default_rng(seed).integers(rows, size=(RESAMPLES, rows))

    def scores(self, submission: Path) -> tuple[float, np.ndarray]:
        pairs = beside_truth(submission.read_bytes(), self.answers, self.task)
        score, *resampled = (
            np.mean([self.task.metric.compare(truth[rows], answers[rows]) for truth, answers in pairs])
            for rows in [slice(None), *self.draws]
        )
        return score, np.array(resampled)


def run(contender: str, competition: Path, kept: Path, peer_python: str) -> dict:
    """Leaves the submission at `kept`, and its measurements beside it."""
    facts = json.loads((competition / "competition.json").read_text())
    if not kept.with_suffix(".json").exists():
        data, validation = str(competition / "data"), None
        if contender in PRESETS:
            arguments = [data, str(kept), contender, str(PEER_SECONDS), facts["metric"], *facts["targets"]]
            _, seconds, peak, _ = timed(
                ["-m", "benchmarks.autogluon_peer", *arguments], Path(__file__).parent.parent, peer_python
            )
        else:
            options = ["--ensemble", "--budget", f"{OUR_SECONDS}s", "--metric", facts["evaluationMetric"], "--json"]
            with TemporaryDirectory() as workspace:
                output, seconds, peak, _ = timed(["-m", "kagglebot", "run", data, *options], Path(workspace))
                shutil.copy(json.loads(output)["submission"], kept)
            validation = json.loads(output)["validation_score"]
        kept.with_suffix(".json").write_text(
            json.dumps({"seconds": seconds, "gigabytes": peak, "validation": validation})
        )
    return json.loads(kept.with_suffix(".json").read_text())


def measure(
    slug: str, arenas: list[Path], results: Path, peer_python: str | None
) -> tuple[Metric, dict[str, list[Graded]]]:
    graded: dict[str, list[Graded]] = {name: [] for name in ("kagglebot", *(PRESETS if peer_python else ()))}
    for split, competition in enumerate(arena / slug for arena in arenas):
        task = (grader := Grader(competition, split)).task
        for contender, own in graded.items():
            kept = results / f"{slug}-{split}-{contender}.csv"
            measured = run(contender, competition, kept, peer_python or "")
            score, resampled = grader.scores(kept)
            own.append(Graded(score, resampled, **measured))
            print(slug, split, contender, f"{score:.5f}", measured, file=sys.stderr, flush=True)
        if len(task.split.folds) + len(task.sample.ids) >= SMALL_ROWS:
            break
    return task.metric, graded


def mean(runs: list[Graded], field: str) -> np.ndarray:
    return np.mean([getattr(one, field) for one in runs], axis=0)


def report(measured: dict[str, tuple[Metric, dict[str, list[Graded]]]]) -> str:
    rows, ratios, clear_losses = [], [], 0
    for slug, (metric, graded) in measured.items():
        ours = graded["kagglebot"]
        rows.append([slug, metric.name, str(len(ours)), *(f"{mean(ours, one):.4f}" for one in ("validation", "score"))])
        rows[-1] += [f"{max(one.seconds for one in ours):.0f}", f"{max(one.gigabytes for one in ours):.1f}"]
        if len(graded) > 1:
            peer = max((graded[preset] for preset in PRESETS), key=lambda runs: metric.sign * mean(runs, "score"))
            our_error, peer_error = (
                metric.greater_is_better - metric.sign * mean(one, "score") for one in (ours, peer)
            )
            lead = (peer_error - our_error) / (mean(ours, "resampled") - mean(peer, "resampled")).std()
            ratios.append(our_error / peer_error)
            clear_losses += ratios[-1] > 1.05 and lead < -2
            rows[-1] += [
                f"{mean(peer, 'score'):.4f}",
                f"{mean(peer, 'seconds'):.0f}",
                f"{ratios[-1]:.3f}",
                f"{lead:+.1f}",
            ]
    header = ["Competition", "Metric", "Splits", "Validation", "Held out", "Longest s", "Peak GB"]
    if not ratios:
        return markdown(header, rows)
    overall = np.exp(np.log(np.clip(ratios, 0.8, 1.25)).mean())
    return (
        f"{markdown([*header, 'AutoGluon', 'Its s', 'Error ratio', 'Lead, in standard errors'], rows)}\n\n"
        f"Geometric mean of the clipped error ratios: {overall:.3f}. Better on {sum(one < 1 for one in ratios)} of "
        f"{len(ratios)}. Worse by both 5% and two standard errors on {clear_losses}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("results", type=lambda text: Path(text).resolve(), metavar="RESULTS")
    parser.add_argument("arenas", nargs="+", type=lambda text: Path(text).resolve(), metavar="ARENA")
    parser.add_argument("--peer-python", help="without it, only kagglebot runs")
    parser.add_argument("--only", nargs="+", metavar="SLUG")
    given = parser.parse_args()
    given.results.mkdir(parents=True, exist_ok=True)
    slugs = given.only or sorted(path.parent.name for path in given.arenas[0].glob("*/competition.json"))
    print(report({slug: measure(slug, given.arenas, given.results, given.peer_python) for slug in slugs}))


if __name__ == "__main__":
    main()
