"""kagglebot beside its peers on Digit Recognizer, one command at a time.

python -m benchmarks.digits ARENA [ARENA ...] [--device cuda] [--plot FILE]

Each ARENA is one split: a folder with data/ in Kaggle's layout, and answers.csv, which only the grader reads.
"""

import argparse
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks.timing import Measured, markdown, run_kagglebot, run_peer


@dataclass(frozen=True)
class Row:
    name: str
    runs: list[Measured]
    target: float | None = None
    budget: float | None = None

    def mean(self, field: str) -> float:
        return statistics.mean(getattr(run, field) for run in self.runs)

    @property
    def standard_error(self) -> float:
        scores = [run.accuracy for run in self.runs]
        return statistics.stdev(scores) / len(scores) ** 0.5 if len(scores) > 1 else 0

    def cells(self) -> list[str]:
        ours = self.budget is not None
        return [
            self.name,
            str(len(self.runs)),
            f"{self.mean('accuracy'):.3%}" + (f" ± {100 * self.standard_error:.3f}" if len(self.runs) > 1 else ""),
            f"{self.target:.2%}" if ours else "",
            f"{self.mean('validation'):.3%}" if ours else "",
            f"{self.mean('seconds'):.1f}",
            f"{max(run.seconds for run in self.runs):.1f}",
            f"{self.budget:.1f}" if ours else "",
            f"{self.mean('training_seconds'):.1f}" if ours else "",
            f"{max(run.peak_gigabytes for run in self.runs):.2f}",
        ]


def measure(arenas: list[Path], peer_arenas: list[Path], device: str) -> list[Row]:
    rows = []

    def add(name: str, run: Callable[[Path], Measured], splits: list[Path], *goal: float) -> float:
        rows.append(Row(name, [run(arena) for arena in splits], *goal))
        print(rows[-1], file=sys.stderr, flush=True)
        return rows[-1].mean("seconds")

    def peer(name: str, *arguments: str) -> float:
        return add(name, lambda arena: run_peer(arena, list(arguments)), peer_arenas)

    def ours(options: str, limit: str, budget: float, target: float) -> None:
        arguments = [*options.split(), "--device", device, "--budget", f"{budget:.1f}s"]
        add(f"`{options}`, {limit}", lambda arena: run_kagglebot(arena, arguments), arenas, target, budget)

    p = peer("Peer net (P)", "net", "--device", device)
    if device == "cpu":
        forest = peer("scikit-learn, 1,000 trees (F)", "forest")
        peer("PyTensor MLP, 5 epochs", "mlp", "--epochs", "5")
        peer("PyTensor LeNet, 5 epochs", "lenet5", "--epochs", "5")
        ours("--model convnet", "P/30", p / 30, 0.992)
        ours("--model convnet", "P/8", p / 8, 0.995)
        ours("--model lenet5", "P/4", p / 4, 0.991)
        ours("--model mlp", "P/15", p / 15, 0.98)
        ours("--model rf", "F/2", forest / 2, 0.965)
        ours("--model lenet5-1998", "P/4", p / 4, 0.989)
        ours("--model stacked-cnn", "P/4", p / 4, 0.989)
        ours("--ensemble", "10 min", 600, 0.9962)
    else:  # the targets are for training alone, so each budget also has the time that a run spends outside it
        trial = run_kagglebot(arenas[0], ["--model", "mlp", "--device", device, "--budget", "20s"])
        for options, seconds, target in (("--model convnet", 3, 0.995), ("--ensemble", 30, 0.9962)):
            ours(options, f"{seconds} s of training", trial.seconds - trial.training_seconds + seconds, target)
    return rows


def table(rows: list[Row]) -> str:
    header = "Command,Splits,Accuracy,Target,Validation,Mean s,Longest s,Budget s,Training s,Peak GB".split(",")  # noqa: SIM905
    return markdown(header, [row.cells() for row in rows])


def plot(rows: list[Row], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((9, 5.5), layout="constrained")
    axes = figure.subplots(subplot_kw={"xscale": "log", "yscale": "log"})
    for place, row in enumerate(sorted(rows, key=lambda row: row.mean("accuracy"))):
        point = row.mean("seconds"), 100 - 100 * row.mean("accuracy")
        style = {"color": "tab:blue", "marker": "o"} if row.budget else {"color": "tab:red", "marker": "s"}
        axes.errorbar(*point, 100 * row.standard_error, **style)
        name = row.name.split("`")[1].removeprefix("--model ") if row.budget else row.name
        offset = (0, 9 if place % 2 else -15)  # or close neighbours' names collide
        axes.annotate(name, point, offset, textcoords="offset points", ha="center", fontsize=9, color=style["color"])
    errors, seconds = [0.3, 0.4, 0.5, 0.7, 1, 2, 3, 4], [10, 30, 100, 300, 1000]
    axes.set_yticks(errors, [f"{100 - error:g}%" for error in errors])
    axes.set_xticks(seconds, map(str, seconds))
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    axes.set(
        xlabel="Seconds for the whole command", ylabel="Held-out accuracy", title="kagglebot (blue) and peers (red)"
    )
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("arenas", nargs="+", type=lambda text: Path(text).resolve(), metavar="ARENA")
    parser.add_argument("--device", choices=["cpu", "cuda", "mps"], default="cpu")
    parser.add_argument("--peer-splits", type=int, help="run the peers on only the first few splits")
    parser.add_argument("--plot", type=Path, help="where to save accuracy against time")
    given = parser.parse_args()
    rows = measure(given.arenas, given.arenas[: given.peer_splits], given.device)
    print(table(rows))
    if given.plot:
        plot(rows, given.plot)


if __name__ == "__main__":
    main()
