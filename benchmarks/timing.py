"""Running one whole command in a fresh folder, and grading its submission."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pandas as pd


@dataclass(frozen=True)
class Measured:
    accuracy: float
    seconds: float
    peak_gigabytes: float
    validation: float | None = None
    training_seconds: float | None = None


def run_kagglebot(arena: Path, arguments: list[str]) -> Measured:
    with TemporaryDirectory() as workspace:
        command = ["-m", "kagglebot", "run", str(arena / "data"), "--no-submit", "--json", *arguments]
        output, seconds, peak, _ = timed(command, Path(workspace))
        result = json.loads(output)
        training = result["training_seconds"]
        return Measured(_grade(arena, Path(result["submission"])), seconds, peak, result["validation_score"], training)


def run_peer(arena: Path, arguments: list[str]) -> Measured:
    with TemporaryDirectory() as folder:
        submission = Path(folder, "submission.csv")
        command = ["-m", "benchmarks.peers", arguments[0], str(arena / "data"), str(submission), *arguments[1:]]
        _, seconds, peak, _ = timed(command, Path(__file__).parent.parent)
        return Measured(_grade(arena, submission), seconds, peak)


class Took(NamedTuple):
    output: bytes
    seconds: float
    peak_gigabytes: float
    processor_seconds: float


def timed(arguments: list[str], folder: Path, python: str = sys.executable) -> Took:
    began = time.perf_counter()
    with subprocess.Popen([python, *arguments], cwd=folder, stdout=subprocess.PIPE) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(arguments)} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return Took(output, time.perf_counter() - began, peak, usage.ru_utime + usage.ru_stime)


def markdown(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])


def _grade(arena: Path, submission: Path) -> float:
    answers, given = (pd.read_csv(path, index_col=0).iloc[:, 0] for path in (arena / "answers.csv", submission))
    return float((answers == given.loc[answers.index]).mean())
