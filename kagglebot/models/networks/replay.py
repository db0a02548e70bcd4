"""A training step as one CUDA graph. Python takes longer to launch a small network's kernels than a GPU to run them."""

from collections.abc import Callable
from threading import Lock

import torch
from torch import Tensor

Step = Callable[[Tensor, Tensor, float | Tensor], Tensor]
"""From inputs, targets and the fraction done, to the loss."""

EAGER_STEPS = 2
"""They load kernels and make workspaces, which a graph cannot."""
_ONE_AT_A_TIME = Lock()


class Replayed:
    """The step may draw from `generator`. It must depend on nothing that Python changes between calls."""

    def __init__(self, step: Step, generator: torch.Generator) -> None:
        self._step, self._generator = step, generator
        self._graph, self._calls = torch.cuda.CUDAGraph(), 0

    def __call__(self, inputs: Tensor, targets: Tensor, done: float | Tensor) -> Tensor:
        self._calls += 1
        if self._calls == 1:
            self._given = torch.empty_like(inputs), torch.empty_like(targets), torch.zeros((), device=inputs.device)
        self._given[0].copy_(inputs)
        self._given[1].copy_(targets)
        self._given[2].fill_(done)
        if self._calls <= EAGER_STEPS:
            return self._step(*self._given)
        with _ONE_AT_A_TIME:  # every graph also holds PyTorch's global generator
            if self._calls == EAGER_STEPS + 1:
                self._capture()
            self._graph.replay()
        return self._loss

    def _capture(self) -> None:
        """Not with torch.cuda.graph, which waits for the other jobs on the device."""
        torch.cuda.empty_cache()  # a finished job's graph keeps its memory until then
        self._graph.register_generator_state(self._generator)
        self._graph.capture_begin(capture_error_mode="thread_local")
        try:
            self._loss = self._step(*self._given)
        finally:
            self._graph.capture_end()
