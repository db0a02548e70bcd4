"""Jobs, and the folder that keeps their results."""

import hashlib
import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kagglebot.arrays import Array
from kagglebot.models.base import Model
from kagglebot.workspace import make_private, write_atomically


def key_of(description: object) -> str:
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Job:
    """One fit. Plain data, so that it can run anywhere."""

    model: Model
    seed: int
    fold: int
    split: str
    """A hash of the data and of its folds."""

    def describe(self) -> dict[str, Any]:
        model = {"model": self.model.name, "version": self.model.version, "params": self.model.model_dump(mode="json")}
        return {**model, "seed": self.seed, "fold": self.fold, "split": self.split}

    @property
    def key(self) -> str:
        return key_of(self.describe())


@dataclass(frozen=True)
class JobResult:
    validation: Array
    test: Array
    facts: dict[str, Any]
    """JSON: the device, the seconds taken, and whatever the model noted."""
    curve: Array | None = None
    """A network's epochs and training loss, if it was trained just now."""


@dataclass(frozen=True)
class Store:
    folder: Path

    def load(self, key: str) -> JobResult | None:
        """None if the job has not been run, or its file is damaged."""
        try:
            with self._path(key).open("rb") as file, np.load(file, allow_pickle=False) as stored:
                facts = {**json.loads(str(stored["facts"])), "reused": True}
                return JobResult(stored["validation"], stored["test"], facts)
        except Exception:  # damage surfaces as whatever the zip or array reader trips on
            return None

    def save(self, description: dict[str, Any], result: JobResult) -> str:
        """Returns the key, which is the description's."""
        packed, facts = io.BytesIO(), json.dumps(result.facts)
        np.savez(packed, validation=result.validation, test=result.test, facts=facts, job=json.dumps(description))
        make_private(self.folder)
        write_atomically(self._path(key := key_of(description)), packed.getvalue())
        return key

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"
