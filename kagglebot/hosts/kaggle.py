"""Kaggle, through its official client. No other module imports that client."""

import io
import json
import math
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from pathlib import Path
from threading import Event, Thread
from typing import Any

import requests
from filelock import FileLock
from requests.adapters import HTTPAdapter

from kagglebot.errors import InputError, KagglebotError, UnansweredError
from kagglebot.hosts.archives import unpack
from kagglebot.hosts.base import Upload
from kagglebot.hosts.kaggle_faults import NO_CREDENTIALS, explain
from kagglebot.ledger.records import Standing, Status, Verdict
from kagglebot.progress import Advance, Report
from kagglebot.workspace import make_private, write_atomically

_CREDENTIALS = ("KAGGLE_API_TOKEN", "KAGGLE_USERNAME", "KAGGLE_KEY")
_MAX_PAGES = 200


class KaggleHost:
    def __init__(self, slug: str, folder: Path, timeout: float) -> None:
        self.slug = slug
        self.folder = folder
        self.timeout = timeout
        self._secrets: list[str] = []

    def fetch(self, report: Report) -> Path:
        if self._is_fetched():
            return self.folder
        self.metric_name()  # fails on missing credentials or a wrong slug before anything is written
        staging = make_private(self.folder.with_name(f".{self.slug}.download"))
        with FileLock(staging / "lock"):
            if not self._is_fetched():
                self._install(self._download(staging, report), staging / "unpacked")
        return self.folder

    def metric_name(self) -> str | None:
        """Kept beside the data, so that `run --no-submit` works offline."""
        facts = self.folder / ".competition.json"
        if facts.exists():
            return json.loads(facts.read_bytes())["metric"]
        return self._competition.evaluation_metric or None

    def takes_submissions(self) -> bool:
        if self._competition.is_kernels_submissions_only:
            raise InputError(f"{self.slug} takes submissions only from notebooks. Use --no-submit to train anyway.")
        if self._competition.submissions_disabled:
            raise KagglebotError(f"Kaggle has disabled submissions to {self.slug}. Use --no-submit to train anyway.")
        return True

    def send(self, upload: Upload) -> Verdict:
        # The client's competition_submit hides a failed upload, and cannot say which step lost its reply.
        try:
            slot = self._call(
                "start_submission_upload",
                "ApiStartSubmissionUploadRequest",
                competition_name=self.slug,
                file_name=upload.name,
                content_length=len(upload.content),
                last_modified_epoch_seconds=int(time.time()),
            )
            with self._guard():
                stored = requests.put(slot.create_url, data=upload.content, timeout=self.timeout)
        except UnansweredError as error:
            raise KagglebotError(f"The upload failed, and nothing was submitted. {error}") from None
        if stored.status_code not in (200, 201):
            raise KagglebotError(f"The upload failed ({stored.status_code}), and nothing was submitted. Try again.")
        created = self._call(
            "create_submission",
            "ApiCreateSubmissionRequest",
            competition_name=self.slug,
            blob_file_tokens=slot.token,
            submission_description=upload.description,
        )
        if not int(created.ref or 0):
            raise UnansweredError(self._redact(f"Kaggle gave the submission no number: {created.message}"))
        return Verdict(Status.PENDING, ref=int(created.ref))

    def verdict(self, ref: int) -> Verdict:
        return self._read_verdict(self._call("get_submission", "ApiGetSubmissionRequest", ref=ref), ref)

    def find(self, tag: str) -> list[Verdict]:
        found, token = [], ""
        for _ in range(_MAX_PAGES):
            page = self._call(
                "list_submissions", "ApiListSubmissionsRequest", competition_name=self.slug, page_token=token
            )
            found += [self._read_verdict(one, int(one.ref)) for one in page.submissions if tag in one.description]
            if not (token := page.next_page_token):
                break
        return found

    def standing(self) -> Standing:
        competition = self._describe()
        return Standing(int(competition.user_rank) or None, int(competition.team_count) or None)

    @cached_property
    def _competition(self) -> Any:
        return self._describe()

    def _describe(self) -> Any:
        return self._call("get_competition", "ApiGetCompetitionRequest", competition_name=self.slug)

    def _read_verdict(self, submission: Any, ref: int) -> Verdict:
        return Verdict(
            Status(submission.status.name.lower()),
            ref=ref,
            error=self._redact(submission.error_description) or None,
            public_score=_number(submission.public_score),
            private_score=_number(submission.private_score),
        )

    def _is_fetched(self) -> bool:
        # A download appears in one rename, so any file here means all of them, whether we or the user put them there.
        return any(not path.name.startswith(".") for path in self.folder.glob("*"))

    def _download(self, staging: Path, report: Report) -> Path:
        archive = staging / f"{self.slug}.zip"
        reply = self._call("download_data_files", "ApiDownloadDataFilesRequest", competition_name=self.slug)
        size = int(reply.headers.get("Content-Length", 0))
        with _watching(archive, size, f"download {self.slug}", report), self._guard(), reply:
            self._api.download_file(reply, str(archive), None, quiet=True, resume=True, timeout=self.timeout)
        return archive

    def _install(self, archive: Path, draft: Path) -> None:
        shutil.rmtree(draft, ignore_errors=True)
        try:
            unpack(archive, make_private(draft))
            write_atomically(draft / ".competition.json", json.dumps({"metric": self.metric_name()}).encode())
            if self.folder.exists():
                shutil.copytree(self.folder, draft, dirs_exist_ok=True)  # only hidden files can be there
                shutil.rmtree(self.folder)
            draft.rename(self.folder)
        finally:
            archive.unlink()
            shutil.rmtree(draft, ignore_errors=True)

    def _call(self, method: str, request_type: str, **fields: object) -> Any:
        api = self._api
        from kagglesdk.competitions.types import competition_api_service

        request = getattr(competition_api_service, request_type)()
        for name, value in fields.items():
            setattr(request, name, value)
        with self._guard(), api.build_kaggle_client() as client:
            return getattr(client.competitions.competition_api_client, method)(request)

    @cached_property
    def _api(self) -> Any:
        with self._guard():
            from kaggle.api.kaggle_api_extended import KaggleApi

            api = KaggleApi()
            try:
                api.authenticate()
            except SystemExit:
                raise KagglebotError(NO_CREDENTIALS) from None
        self._secrets = [secret for name in ("key", "token", "api_token") if (secret := api.config_values.get(name))]
        return api

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """Around every use of the client: it prints, waits for ever and raises without Kaggle's reason."""
        try:
            with _clean_environment(), _default_timeout(self.timeout), redirect_stdout(io.StringIO()):
                yield
        except (requests.RequestException, ValueError, KeyError, TypeError) as error:
            explained = explain(error, self.slug)
            raise type(explained)(self._redact(str(explained))) from None

    def _redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        return text


def _number(score: object) -> float | None:
    try:
        number = float(str(score))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


@contextmanager
def _clean_environment() -> Iterator[None]:
    """VERBOSE makes the client print credentials, and an empty one, as an unset CI secret is, passes for a login."""
    saved = {name: os.environ.pop(name) for name in ("VERBOSE", "VERBOSE_OUTPUT", *_CREDENTIALS) if name in os.environ}
    os.environ.update({name: value for name in _CREDENTIALS if (value := saved.get(name, "").strip())})
    try:
        yield
    finally:
        os.environ.update(saved)


@contextmanager
def _default_timeout(seconds: float) -> Iterator[None]:
    """The client sets no timeout, and calls Kaggle while it is being imported, so this goes in below it."""
    send = HTTPAdapter.send

    def send_with_timeout(adapter: HTTPAdapter, request: requests.PreparedRequest, **options: Any) -> Any:
        return send(adapter, request, **{**options, "timeout": options.get("timeout") or seconds})

    HTTPAdapter.send = send_with_timeout  # type: ignore[assignment, method-assign]
    try:
        yield
    finally:
        HTTPAdapter.send = send  # type: ignore[method-assign]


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
