"""Fetching a competition's files or a data set from Kaggle, once, and whole or not at all."""

import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

import requests
from filelock import FileLock

from kagglebot.errors import BusyError, InputError, KagglebotError, UnansweredError, first_line
from kagglebot.hosts.archives import unpack
from kagglebot.hosts.kaggle_client import KaggleClient
from kagglebot.machine import need_disk
from kagglebot.progress import Advance, Report
from kagglebot.workspace import make_private, write_atomically


def is_fetched(folder: Path) -> bool:
    # A download appears in one rename, so any file here means all of them, whether we or the user put them there.
    return any(not path.name.startswith(".") for path in folder.glob("*"))


def download(
    folder: Path,
    client: KaggleClient,
    ask: Callable[[], requests.Response],
    beside: Mapping[str, bytes],
    report: Report,
) -> None:
    """`beside` are files of our own to put with the download's."""
    staging = make_private(folder.with_name(f".{folder.name}.download"))
    archive, draft = staging / f"{folder.name}.zip", staging / "unpacked"
    with FileLock(staging / "lock"):
        if is_fetched(folder):
            return
        size = int((reply := ask()).headers.get("Content-Length", 0))
        # It unpacks to at least its own size.
        need_disk(staging, 2 * size - (archive.stat().st_size if archive.exists() else 0), f"Downloading {folder.name}")
        with _watching(archive, size, f"download {folder.name}", report):
            client.save(reply, ask, archive)
        shutil.rmtree(draft, ignore_errors=True)
        try:
            unpack(archive, make_private(draft))
            for name, content in beside.items():
                write_atomically(draft / name, content)
            if folder.exists():
                shutil.copytree(folder, draft, dirs_exist_ok=True)  # only hidden files can be there
                shutil.rmtree(folder)
            draft.rename(folder)
        finally:
            archive.unlink()
            shutil.rmtree(draft, ignore_errors=True)


def fetch_dataset(owner: str, name: str, folder: Path, client: KaggleClient, report: Report) -> None:
    def ask() -> requests.Response:
        try:
            return client.call(
                "download_dataset", "ApiDownloadDatasetRequest", service="dataset", owner_slug=owner, dataset_slug=name
            )
        except (UnansweredError, BusyError):
            raise
        except KagglebotError as error:
            cause = first_line(error)
            raise InputError(
                f"`extra_data`: {owner}/{name} is no file here, nor a data set to be had. {cause}"
            ) from None

    if not is_fetched(folder):
        download(folder, client, ask, {}, report)


@contextmanager
def _watching(file: Path, size: int, activity: str, report: Report) -> Iterator[None]:
    """Report a growing file's size, because the client offers no progress callback."""
    done = Event()

    def watch() -> None:
        while not done.wait(0.2):
            if size and file.exists():
                report(Advance(activity, min(file.stat().st_size / size, 0.999)))

    report(Advance(activity, 0))
    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
    report(Advance(activity, 1))
