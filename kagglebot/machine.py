"""What this machine has room for."""

import os
import shutil
from pathlib import Path

from kagglebot.errors import KagglebotError


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def need_disk(folder: Path, size: float, work: str) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise KagglebotError(
            f"{work} needs {size / 1e9:.2f} GB, but only {free / 1e9:.2f} GB of disk is free in {folder}. Make room."
        )
