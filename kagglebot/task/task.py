"""The frozen description of a problem."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain

from kagglebot.arrays import Array
from kagglebot.ledger.descriptions import basis_of
from kagglebot.pictures import Pictures
from kagglebot.task.findings import Finding
from kagglebot.task.metrics import Metric
from kagglebot.task.row_files import FileRows
from kagglebot.task.splits import Split
from kagglebot.task.submission import Sample
from kagglebot.task.table import Table
from kagglebot.task.target import Target


@dataclass(frozen=True, eq=False)
class Images:
    train: Pictures
    test: Pictures
    from_files: bool = False
    unreadable: tuple[int, ...] = ()
    """Test rows, which are blank here."""

    def portable(self) -> "Images":
        train, test = (Pictures(one.stock.portable, one.rows) for one in (self.train, self.test))
        return replace(self, train=train, test=test)

    def digest(self) -> bytes:
        digest = hashlib.sha256(repr(self.train.shape).encode())
        for chunk in chain(self.train.chunks(), self.test.chunks()):
            digest.update(chunk.data)
        return digest.digest()


@dataclass(frozen=True, eq=False)
class Task:
    features: Images | Table
    targets: tuple[Target, ...]
    split: Split
    sample: Sample
    test_order: Array
    """For each row of the sample submission, its row among the test rows."""
    train_file: FileRows
    test_file: FileRows
    findings: tuple[Finding, ...] = ()
    known_as: str | None = None
    """The data's hash on the machine that the results are for."""

    @property
    def metric(self) -> Metric:
        return self.targets[0].metric

    @property
    def kind(self) -> str:
        return "images" if isinstance(self.features, Images) else "tables"

    @property
    def is_whole(self) -> bool:
        """Whether any files that hold its images still do."""
        return isinstance(self.features, Table) or self.features.train.stock.is_whole

    @property
    def output_slices(self) -> list[slice]:
        """Where each target lies in a job's predictions."""
        ends = accumulate(target.outputs for target in self.targets)
        return [slice(end - target.outputs, end) for end, target in zip(ends, self.targets, strict=True)]

    @cached_property
    def data_hash(self) -> str:
        """Covers all that a job learns from, and its folds."""
        if self.known_as:
            return self.known_as
        digest = hashlib.sha256(self.features.digest() + self.split.folds.tobytes())
        if self.split.homes is not None:
            digest.update(self.split.homes.tobytes())
        for target in self.targets:
            digest.update(repr((target.classes, target.metric.absolute)).encode() + target.learned.tobytes())
        return digest.hexdigest()

    @property
    def basis(self) -> str:
        return basis_of(self.data_hash, self.metric.name)

    def submission(self, answers: Sequence[Array]) -> bytes:
        """The checked file, from each target's answers for the test rows."""
        cells: dict[str, Sequence[object]] = {}
        for target, own in zip(self.targets, answers, strict=True):
            cells |= target.cells(own[self.test_order])
        content = self.sample.filled([cells[name] for name in self.sample.header[1:]])
        self.sample.check(content, "The submission", {label for target in self.targets for label in target.classes})
        return content
