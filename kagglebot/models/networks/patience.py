"""Early stopping by patience, counted in minibatches."""

import math
from collections.abc import Callable
from copy import deepcopy

from torch import nn

_REAL_GAIN = 0.995


class Patience:
    """Stops once `patience` steps have passed, unless a real gain has bought as many steps again as it took."""

    def __init__(self, network: nn.Module, error: Callable[[], float], patience: int, steps_per_epoch: int) -> None:
        self.network = network
        self.error = error
        self.patience = patience
        self.interval = max(1, min(steps_per_epoch, patience // 2))
        self.best_error = math.inf
        self._best_weights: dict[str, object] = {}

    def keep_going(self, step: int) -> bool:
        if step % self.interval == 0:
            self._validate(step)
        return step < self.patience

    def restore_best(self, step: int) -> None:
        if step % self.interval:
            self._validate(step)
        self.network.load_state_dict(self._best_weights)

    def _validate(self, step: int) -> None:
        error = self.error()
        if error < _REAL_GAIN * self.best_error:
            self.patience = max(self.patience, 2 * step)
        if error < self.best_error:
            self.best_error, self._best_weights = error, deepcopy(self.network.state_dict())
