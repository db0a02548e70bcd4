"""What this machine has room for."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from kagglebot.errors import KagglebotError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_NOT_WORTH_CHECKING = 50e6


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def need_disk(folder: Path, size: float, work: str) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise KagglebotError(
            f"{work} needs {size / 1e9:.2g} GB, but only {free / 1e9:.2g} GB of disk is free in {folder}. Make room."
        )


def need_memory(size: float, work: str) -> None:
    """Before the work, because a system that runs out kills a process without a word."""
    if size > _NOT_WORTH_CHECKING and size > (free := free_memory()):
        raise KagglebotError(
            f"{work} needs about {size / 1e9:,.1f} GB of memory, but only {max(free, 0) / 1e9:.1f} GB is free. "
            "Close other programs, or use a larger machine."
        )


def free_memory() -> float:
    import psutil

    process, memory = psutil.Process(), psutil.virtual_memory()
    # Elsewhere swap grows as it is needed.
    rooms = [memory.available + psutil.swap_memory().free if psutil.LINUX else memory.total]
    used = process.memory_info()
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            rooms.append(int(Path(path).read_bytes()) - used.rss + used.shared)
    if hasattr(process, "rlimit") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        rooms.append(limit - used.vms)
    return min(rooms)
