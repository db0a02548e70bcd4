"""Growing a scikit-learn forest a grove at a time. A whole forest can take gigabytes, and cannot be stopped."""

from typing import Any

import numpy as np

from kagglebot.arrays import Array
from kagglebot.models.base import Context

_MOST_TREES = 20
_ROWS_IN_A_GROVE = 1_000_000


def grow_and_predict(
    forest: Any,
    trees: int,
    learned: Array,
    truth: Array,
    predicted: Array,
    context: Context,
    weights: Array | None = None,
) -> Array:
    """Rows × outputs: the chances of the classes that `truth` holds, or one number."""
    at_once = max(context.threads, min(_MOST_TREES, _ROWS_IN_A_GROVE // len(truth)))
    total, grown = np.zeros(1), 0
    while grown < trees:
        count = min(at_once, trees - grown)
        forest.set_params(n_estimators=count, random_state=(context.seed + grown) % 2**32, n_jobs=context.threads)
        predict = getattr(forest.fit(learned, truth, weights), "predict_proba", forest.predict)
        total = total + count * predict(predicted).reshape(len(predicted), -1)
        grown += count
        if not context.tick(grown / trees):
            break
    return total / grown
