"""Joining the cluster at RAY_ADDRESS, or starting one on this machine."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.util import find_spec
from pathlib import Path

from kagglebot.errors import InputError, KagglebotError
from kagglebot.machine import usable_cores

_QUIET = {"include_dashboard": False, "log_to_driver": False, "logging_level": logging.ERROR}
KEPT_TO_THIS_MACHINE = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, it makes Ray use the loopback address
    # A head node asks the clouds' metadata services where it is, even with usage statistics off.
    "http_proxy": "none://",
    "no_proxy": "127.0.0.1",
}


def require_ray() -> None:
    if not find_spec("ray"):
        raise InputError("--on ray needs kagglebot's `ray` extra: pip install '.[ray]' in a clone.")


@contextmanager
def connected() -> Iterator[None]:
    address = os.environ.get("RAY_ADDRESS", "").strip()
    with _environment({"RAY_USAGE_STATS_ENABLED": "0"} | ({} if address else KEPT_TO_THIS_MACHINE)):
        import ray

        if started := not ray.is_initialized():
            # Workers import this very copy of the package, whatever they have installed.
            shipped = {"runtime_env": {"py_modules": [str(Path(__file__).parents[1])], "excludes": ["*.npz", "*.pyc"]}}
            try:
                ray.init(address or "local", **_QUIET, **(shipped if address else {"num_cpus": usable_cores()}))
            except (ConnectionError, RuntimeError, ValueError) as error:
                where = f"at {address}. Check RAY_ADDRESS" if address else "on this machine. Use --on local"
                raise KagglebotError(f"Ray could not be used {where}. It said: {error}") from None
    with redirect_stdout(sys.stderr):  # Ray prints news of nodes, up to the end
        try:
            yield
        finally:
            if started:
                ray.shutdown()


@contextmanager
def _environment(changes: dict[str, str]) -> Iterator[None]:
    """Without Kaggle's credentials, because a local instance's workers inherit it."""
    before = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("KAGGLE_") or name in changes}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            del os.environ[name]
        os.environ.update(before)
