"""Waiting for Kaggle to have an answer."""

from collections.abc import Callable
from typing import TypeVar

from tenacity import Retrying, retry_if_exception_type, retry_if_result, stop_after_delay, wait_exponential

from kagglebot.errors import KagglebotError

Answer = TypeVar("Answer")


def poll(
    ask: Callable[[], Answer], seconds: float, pause: float, passing: tuple[type[Exception], ...] = (KagglebotError,)
) -> Answer | None:
    """Ask until there is an answer or time is up. `passing` errors mean "not yet": a new submission can be a 404."""
    return Retrying(
        retry=retry_if_result(lambda answer: not answer) | retry_if_exception_type(passing),
        wait=wait_exponential(multiplier=pause / 2, min=0.01, max=max(15 * pause, 0.05)),
        stop=stop_after_delay(seconds),
        retry_error_callback=lambda _: None,
    )(ask)
