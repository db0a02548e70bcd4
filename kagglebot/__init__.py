"""A Kaggle autopilot: fetch, train, vote, submit, record."""

import time

from kagglebot.api import history, metric, run
from kagglebot.errors import InputError, KagglebotError
from kagglebot.results import MemberSummary, RunResult

__all__ = ["InputError", "KagglebotError", "MemberSummary", "RunResult", "history", "metric", "run"]
__version__ = "0.3.0"

# A command's budget also covers its start-up.
IMPORTED_AT = time.monotonic()
