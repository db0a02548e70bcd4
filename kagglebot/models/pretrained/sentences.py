"""Linear and kernel models on a sentence encoder's embeddings. Those never see the target, so all folds share them."""

import time
from typing import Any, ClassVar

import numpy as np

from kagglebot.arrays import Array
from kagglebot.models.base import Knobs, Span
from kagglebot.models.pretrained.base import Pretrained
from kagglebot.models.tables.base import TableModel
from kagglebot.models.tables.kernel import Kernel
from kagglebot.models.tables.lessons import Lesson
from kagglebot.models.tables.linear import Linear
from kagglebot.task.table import Table

_MOST_ROWS = 1_000_000
_MOST_TOKENS = 256
_TIMED_BATCHES = 6
_OTHER_COLUMNS_WEIGHT = 0.3


class OnSentences(Pretrained, TableModel):
    package: ClassVar[str] = "sentence_transformers"
    usual_weights: ClassVar[tuple[str, str]] = (
        "sentence-transformers/all-MiniLM-L6-v2",
        "sentence-transformers/all-mpnet-base-v2",
    )

    def device_among(self, device: str, rows: int) -> str:
        return "cpu"  # only the encoder gains from an accelerator

    def unsuited(self, table: Table) -> str | None:
        if table.rows > _MOST_ROWS:
            return f"it takes at most {_MOST_ROWS:,} rows"
        return super().unsuited(table) if table.documents else "no column holds text"

    def prepare(self, table: Table, seconds: float, device: str) -> bool:
        if (name := f"embedded by {self.weights}") not in table.derived:
            due, batch_size = time.monotonic() + seconds, 32 if device == "cpu" else 256
            if (vectors := _encoded(self._encoder(device), table.documents, batch_size, due)) is None:
                return False
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
            vectors -= vectors.mean(axis=0)  # some encoders put every text in nearly one direction
            table.derived[name] = (vectors / np.sqrt(vectors.var(axis=0).sum() or 1)).astype(np.float16)
        return True

    def embeddings(self, lesson: Lesson) -> Array:
        self.prepare(lesson.table, np.inf, "cpu")
        return lesson.table.derived[f"embedded by {self.weights}"][lesson.rows].astype(np.float32)

    def _encoder(self, device: str) -> Any:
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        from kagglebot.models.networks.precision import Precision

        disable_progress_bar()
        with self.loading() as folder:
            encoder = SentenceTransformer(str(folder), device=device, local_files_only=True)
        encoder.max_seq_length = min(encoder.max_seq_length, _MOST_TOKENS)
        return encoder.to(Precision.fastest(device).dtype)


def _encoded(encoder: Any, documents: list[str], batch_size: int, due: float) -> Array | None:
    """None as soon as it is clear that they would be late."""
    by_length = np.argsort([len(one) for one in documents], kind="stable")  # so that little is padding
    batches = np.array_split(by_length, -(-len(documents) // batch_size))
    vectors = np.empty((len(documents), encoder.encode(["first"]).shape[1]), np.float32)
    began = time.monotonic()
    for done, place in enumerate(np.random.default_rng(0).permutation(len(batches)), 1):
        vectors[batches[place]] = encoder.encode([documents[row] for row in batches[place]], batch_size=batch_size)
        if _TIMED_BATCHES <= done < len(batches) and began + (time.monotonic() - began) * len(batches) / done > due:
            return None
    return vectors


class Sentences(OnSentences, Linear):
    name: ClassVar[str] = "sentences"
    strongest_penalty: ClassVar[float] = 3
    knobs: ClassVar[Knobs] = {"penalty": Span(0.01, 30.0)}

    def matrix(self, lesson: Lesson) -> Any:
        from scipy import sparse

        others = super().matrix(lesson) * np.float32(_OTHER_COLUMNS_WEIGHT)
        return sparse.hstack([sparse.csr_matrix(self.embeddings(lesson)), others], "csr")


class SentenceKernel(OnSentences, Kernel):
    name: ClassVar[str] = "sentence-kernel"

    def inputs(self, lesson: Lesson) -> tuple[Array, Array]:
        learned, predicted = np.split(self.embeddings(lesson) / np.float32(np.sqrt(2)), [len(lesson.learned)])
        return learned, predicted
