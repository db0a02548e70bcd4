"""The frozen description of a problem."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kagglebot.arrays import Array
from kagglebot.task.metrics import Metric
from kagglebot.task.submission import Sample


@dataclass(frozen=True)
class Task:
    train: Array
    """Images as bytes: rows × channels × height × width."""
    test: Array
    truth: Array
    """Each training row's index into `classes`."""
    classes: tuple[str, ...]
    """Spelled as the training file spells them."""
    metric: Metric
    sample: Sample
    test_order: Array
    """For each row of the sample submission, its row in `test`."""
    notes: tuple[str, ...] = ()

    @cached_property
    def data_hash(self) -> str:
        digest = hashlib.sha256(repr((self.train.shape, self.classes)).encode())
        for array in (self.train, self.test, self.truth):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def submission(self, predictions: Array) -> bytes:
        """The checked file for predictions of the test rows."""
        labels = np.array(self.classes, dtype=object)[self.metric.decide(predictions)]
        content = self.sample.filled([labels[self.test_order]])
        self.sample.check(content, "The submission", labels=self.classes)
        return content
