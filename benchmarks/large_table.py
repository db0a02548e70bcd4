"""Time and memory on a made-up table of a million training rows by 50 columns.

python -m benchmarks.large_table FOLDER [BUDGET ...]

The files are written to FOLDER, unless they are there already.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.timing import markdown, timed

TRAIN_ROWS, TEST_ROWS = 1_000_000, 500_000


def write_competition(folder: Path) -> None:
    random, rows = np.random.default_rng(0), TRAIN_ROWS + TEST_ROWS
    table = pd.DataFrame({f"amount{place}": random.normal(size=rows).round(4) for place in range(30)})
    logits = table["amount0"] * table["amount1"] + np.sin(2 * table["amount2"]) + table.iloc[:, 3:12].sum(axis=1) / 4
    for place, levels in enumerate([2, 3, 5, 10, 20, 50, 100, 300, 1000, 20_000] * 2):
        codes = random.integers(levels, size=rows)
        table[f"code{place}"] = (
            codes if place < 10 else pd.Categorical.from_codes(codes, [f"v{one}" for one in range(levels)])
        )
        logits += random.normal(0, 0.2, levels)[codes]
    table["y"] = (random.logistic(size=rows) < logits).astype(int)
    table = table.rename_axis("id")
    folder.mkdir(parents=True, exist_ok=True)
    table[:TRAIN_ROWS].to_csv(folder / "train.csv")
    table[TRAIN_ROWS:].drop(columns="y").to_csv(folder / "test.csv")
    table[TRAIN_ROWS:][["y"]].assign(y=0.5).to_csv(folder / "sample_submission.csv")
    table[TRAIN_ROWS:][["y"]].to_csv(folder / "solution.csv")


def main() -> None:
    folder, rows = Path(sys.argv[1]).resolve(), []
    if not (folder / "solution.csv").exists():
        write_competition(folder)
    for budget in sys.argv[2:] or ["60s"]:
        with TemporaryDirectory() as workspace:
            command = ["kagglebot", "run", str(folder), "--ensemble", "--metric", "auc", "--budget", budget, "--json"]
            output, seconds, peak = timed(command, Path(workspace))
        result = json.loads(output)
        scores = (f"{result[name]:.4f}" for name in ("validation_score", "public_score"))
        rows.append(
            [budget, f"{seconds:.1f}", f"{peak:.2f}", *scores, ", ".join(one["name"] for one in result["members"])]
        )
    print(markdown(["Budget", "Seconds", "Peak GB", "Validation AUC", "Held-out AUC", "Members"], rows))


if __name__ == "__main__":
    main()
