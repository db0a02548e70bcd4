"""practice-digits: a local competition that ships with the package. See practice_digits.md for its credit."""

from pathlib import Path

from kagglebot.hosts.local import SOLUTION, LocalHost
from kagglebot.progress import Report
from kagglebot.workspace import make_private, write_atomically

TRAIN_ROWS = 8000


class PracticeHost(LocalHost):
    def fetch(self, report: Report) -> Path:
        if not all((self.folder / name).exists() for name in ("train.csv", "test.csv", SOLUTION)):
            self._unpack()
        return self.folder

    def _unpack(self) -> None:
        import numpy as np
        import pandas as pd

        with np.load(Path(__file__).with_name("practice_digits.npz")) as packed:
            rows = pd.DataFrame(packed["pixels"]).add_prefix("pixel")
            labels = pd.Series(packed["labels"], name="label")
        held_out = labels[TRAIN_ROWS:].to_numpy()
        solution = pd.DataFrame({"ImageId": range(1, len(held_out) + 1), "Label": held_out})
        files = {
            "sample_submission.csv": solution.assign(Label=0),
            "train.csv": pd.concat([labels, rows], axis=1)[:TRAIN_ROWS],
            "test.csv": rows[TRAIN_ROWS:],
            SOLUTION: solution,
        }
        make_private(self.folder)
        for name, table in files.items():
            write_atomically(self.folder / name, table.to_csv(index=False, lineterminator="\n").encode())
