"""Each peer as a whole command, so that it pays for start-up and reading as kagglebot does.

python -m benchmarks.peers NAME DATA_FOLDER SUBMISSION.csv [--epochs N] [--device DEVICE]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd


def predict(name: str, train: np.ndarray, labels: np.ndarray, test: np.ndarray, epochs: int, device: str) -> np.ndarray:
    if name == "forest":
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(1000, min_samples_split=5, n_jobs=-1, random_state=0)
        return forest.fit(train > 0, labels).predict(test > 0)
    if name == "net":
        from benchmarks import peer_net

        return peer_net.fit_and_predict(train, labels, test, epochs, device)
    from benchmarks import theano_reference

    return theano_reference.fit_and_predict(name, train, labels, test, epochs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=["net", "forest", "mlp", "lenet5"])
    parser.add_argument("data", type=Path)
    parser.add_argument("submission", type=Path)
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--device", default="cpu")
    given = parser.parse_args()
    train, test = (pd.read_csv(given.data / name, dtype=np.uint8) for name in ("train.csv", "test.csv"))
    labels = train.pop("label").to_numpy(np.int64)
    pixels = [np.ascontiguousarray(table) for table in (train, test)]
    guesses = predict(given.name, pixels[0], labels, pixels[1], given.epochs, given.device)
    pd.read_csv(given.data / "sample_submission.csv").assign(Label=guesses).to_csv(given.submission, index=False)


if __name__ == "__main__":
    main()
