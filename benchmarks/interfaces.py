"""Everything that users call, timed as whole commands, at the usual size and at ten times that.

python -m benchmarks.interfaces SCRATCH [GROUP ...]

The groups are small, pixels, table, images and history. Inputs are made in SCRATCH (5 GB), and kept.
Kaggle is the stand-in server.
"""

import json
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import made_up
from benchmarks.timing import markdown, timed
from kagglebot.machine import usable_cores
from tests import stand_in

HEADER = ["Input", "Call", "Seconds", "Peak GB", "Cores busy", "Outside training", "Score"]
RUN = "run --ensemble --budget 60s"
API_RUN = "import kagglebot; kagglebot.run(model='linear')"
Row = list[str]


def timing(label: str, workspace: Path, *calls: str) -> Iterator[Row]:
    for call in calls:
        is_run = call.startswith("run")
        command = ["-c", call] if call.startswith("import kagglebot") else ["-m", "kagglebot", *call.split()]
        took = timed([*command, *["--json"] * is_run], workspace)
        row = [label, f"`{call}`", f"{took.seconds:.2f}", f"{took.peak_gigabytes:.2f}", "", "", ""]
        if is_run:
            result = json.loads(took.output)
            busy = "" if "ray" in call else f"{took.processor_seconds / took.seconds / usable_cores():.0%}"
            row[4:] = busy, f"{1 - result['training_seconds'] / took.seconds:.0%}", f"{result['validation_score']:.4f}"
        print(*row, file=sys.stderr, flush=True)
        label = ""
        yield row


def apart(function: Callable[..., None], *arguments: object) -> None:
    """In a process of its own, because a child's peak memory starts at its parent's."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(function, arguments)


def made(scratch: Path, write: Callable[[Path, int, int], None], train_rows: int, test_rows: int) -> Path:
    if not ((folder := scratch / f"{write.__name__}-{train_rows}") / "solution.csv").exists():
        apart(write, folder, train_rows, test_rows)
    return folder


@contextmanager
def workspace_for(competition: object, scratch: Path, settings: str = "") -> Iterator[Path]:
    with TemporaryDirectory(dir=scratch) as folder:
        Path(folder, "kagglebot.toml").write_text(f"competition = {json.dumps(str(competition))}\n{settings}")
        yield Path(folder)


@contextmanager
def on_the_stand_in(scratch: Path) -> Iterator[Path]:
    folder, before = made(scratch, made_up.write_table, 3000, 1000), dict(os.environ)
    with stand_in.StandIn() as server, workspace_for("small", scratch) as workspace:
        server.competitions["small"] = stand_in.Competition.from_folder(folder, folder / "solution.csv")
        server.competitions["small"].daily_limit = 100
        os.environ.update(server.environment, KAGGLE_API_TOKEN=stand_in.TOKEN, HOME=str(workspace))
        (workspace / "mine.csv").write_bytes((folder / "sample_submission.csv").read_bytes())
        try:
            yield workspace
        finally:
            os.environ.clear()
            os.environ.update(before)


def small(scratch: Path) -> Iterator[Row]:
    with on_the_stand_in(scratch) as workspace:
        calls = [
            "--help",
            "models",
            "init",
            "doctor",
            "fetch",
            "inspect",
            RUN,
            "submit mine.csv",
            "sync",
            "ledger",
            "report",
        ]
        calls += [
            "compare linear lightgbm",
            "export",
            "import export",
            API_RUN,
            "run --model rf",
            "run --model xgboost --on ray",
        ]
        yield from timing("3,000 rows × 50, on Kaggle", workspace, *calls)


def history(scratch: Path) -> Iterator[Row]:
    for runs, members in ((1000, 100), (10_000, 1000)):
        with on_the_stand_in(scratch) as workspace:
            timed(["-m", "kagglebot", "run", "--ensemble", "--budget", "12s"], workspace)
            apart(made_up.multiply_history, workspace, runs, members)
            calls = ["ledger", "ledger --csv", "import kagglebot; kagglebot.history()", "sync", "report"]
            calls += ["compare copy50 copy51", "export", "run --ensemble --budget 30s --if-better"]
            yield from timing(f"{runs:,} runs, {members:,} members", workspace, *calls)


def sized(
    scratch: Path, write: Callable[[Path, int, int], None], rows: tuple[int, int], what: str, runs: tuple[str, str]
) -> Iterator[Row]:
    for times, run in zip((1, 10), runs, strict=True):
        train_rows, test_rows = (times * count for count in rows)
        with workspace_for(made(scratch, write, train_rows, test_rows), scratch, "pretrained = false") as workspace:
            yield from timing(f"{train_rows:,} {what}", workspace, "inspect", "inspect", run, "report")


GROUPS: dict[str, Callable[[Path], Iterator[Row]]] = {
    "small": small,
    "pixels": lambda scratch: sized(scratch, made_up.write_pixels, (42_000, 28_000), "pixel rows", (RUN, RUN)),
    "table": lambda scratch: sized(
        scratch, made_up.write_table, (500_000, 100_000), "rows × 50", (RUN, RUN.replace("60s", "4m"))
    ),
    "images": lambda scratch: sized(scratch, made_up.write_images, (10_000, 2000), "image files", (RUN, RUN)),
    "history": history,
}


def main() -> None:
    (scratch := Path(sys.argv[1]).resolve()).mkdir(parents=True, exist_ok=True)
    print(markdown(HEADER, [row for name in sys.argv[2:] or GROUPS for row in GROUPS[name](scratch)]))


if __name__ == "__main__":
    main()
