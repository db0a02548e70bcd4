"""A Kaggle autopilot: fetch, train, vote, submit, record."""

import time

__version__ = "0.2.0"

# A command's budget also covers its start-up.
IMPORTED_AT = time.monotonic()
