"""A table's text as weighted n-grams. They never see the target, so all folds share them."""

import time
from typing import Any, Literal

import numpy as np

from kagglebot.task.table import Table

Grams = Literal["words", "characters"]

_MOST_CHARACTERS = {"words": 400_000_000, "characters": 40_000_000}
"""The matrices of longer texts take gigabytes."""


def too_long(table: Table, grams: Grams) -> str | None:
    most = _MOST_CHARACTERS[grams]
    return f"it takes at most {most:,} characters of text" if sum(map(len, table.documents)) > most else None


def make_within(table: Table, grams: Grams, seconds: float) -> bool:
    """False, and nothing made, if a sample shows that it would take longer."""
    if grams not in table.derived:
        counter, some = _counter(grams), table.documents[:: 1 + table.rows // 300]
        began = time.perf_counter()
        counter.transform(some)
        if 1.5 * (time.perf_counter() - began) * table.rows / len(some) > seconds:
            return False
    weighted_grams(table, grams)
    return True


def weighted_grams(table: Table, grams: Grams) -> Any:
    from sklearn.feature_extraction.text import TfidfTransformer

    made = table.derived
    if grams not in made:
        counts = _counter(grams).transform(table.documents)
        documents = np.bincount(counts.indices, minlength=counts.shape[1])
        kept = np.flatnonzero(documents >= min(2 + table.rows // 30_000, documents.max()))
        made[grams] = TfidfTransformer(sublinear_tf=True).fit_transform(counts[:, kept]).astype(np.float32)
    return made[grams]


def _counter(grams: Grams) -> Any:
    from sklearn.feature_extraction.text import HashingVectorizer

    if grams == "words":  # marks such as ! count as words, and so does each Chinese or Japanese character
        units = {"ngram_range": (1, 2), "token_pattern": r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|[^\w\s]"}
    else:
        units = {"ngram_range": (2, 5), "analyzer": "char_wb"}
    return HashingVectorizer(n_features=2**20, alternate_sign=False, norm=None, dtype=np.float32, **units)
