"""A competition on Kaggle."""

import json
import math
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from threading import Event, Thread
from typing import Any

from filelock import FileLock

from kagglebot.errors import BusyError, InputError, KagglebotError, QuotaError, UnansweredError
from kagglebot.hosts.archives import unpack
from kagglebot.hosts.base import Allowance, Upload
from kagglebot.hosts.kaggle_client import KaggleClient
from kagglebot.hosts.kaggle_faults import accept_the_rules
from kagglebot.ledger.records import Listed, Standing, Status, Verdict
from kagglebot.progress import Advance, Report
from kagglebot.workspace import make_private, write_atomically


class KaggleHost:
    def __init__(self, slug: str, folder: Path, client: KaggleClient) -> None:
        self.slug = slug
        self.folder = folder
        self.client = client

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
        if not self._competition.user_has_entered:
            raise KagglebotError(f"You have not entered {self.slug}. {accept_the_rules(self.slug)}")
        return True

    def deadline(self) -> datetime | None:
        return _in_utc(self._competition.deadline)

    def allowance(self) -> Allowance | None:
        try:
            limits = self._ask("get_submission_limits", "ApiGetSubmissionLimitsRequest")
        except (UnansweredError, BusyError):
            raise
        except KagglebotError:  # submitting will say why, if it matters
            return None
        if not (limits.num_allowed_now or limits.num_today or limits.num_total):  # there is no team yet
            return Allowance(int(self._competition.max_daily_submissions), 0)
        return Allowance(int(limits.num_allowed_now), int(limits.num_total))

    def upload(self, upload: Upload) -> str:
        # The client's competition_submit hides a failed upload, and cannot say which step lost its reply.
        try:
            slot = self._ask(
                "start_submission_upload",
                "ApiStartSubmissionUploadRequest",
                file_name=upload.name,
                content_length=len(upload.content),
                last_modified_epoch_seconds=int(time.time()),
            )
            self.client.put(slot.create_url, upload.content)
        except (InputError, QuotaError):
            raise
        except KagglebotError as error:
            raise KagglebotError(f"The upload failed, and nothing was submitted. {error}") from None
        return slot.token

    def submit(self, token: str, upload: Upload) -> Verdict:
        created = self._ask(
            "create_submission",
            "ApiCreateSubmissionRequest",
            repeatable=False,
            blob_file_tokens=token,
            submission_description=upload.description,
        )
        if not int(created.ref or 0):
            raise UnansweredError(self.client.redact(f"Kaggle gave the submission no number: {created.message}"))
        return Verdict(Status.PENDING, ref=int(created.ref))

    def verdict(self, ref: int) -> Verdict:
        return self._read_verdict(self.client.call("get_submission", "ApiGetSubmissionRequest", ref=ref), ref)

    def submissions(self) -> list[Listed]:
        listed, token, followed = [], "", set()
        while token not in followed:  # the last page's token is the first's: empty
            followed.add(token)
            page = self._ask("list_submissions", "ApiListSubmissionsRequest", page_token=token)
            for one in page.submissions:
                verdict, author = self._read_verdict(one, int(one.ref)), one.submitted_by or None
                listed.append(Listed(verdict, _in_utc(one.date), one.file_name, one.description, author))
            token = page.next_page_token
        return listed

    def standing(self) -> Standing:
        competition = self._describe()
        return Standing(int(competition.user_rank) or None, int(competition.team_count) or None)

    @cached_property
    def _competition(self) -> Any:
        return self._describe()

    def _describe(self) -> Any:
        return self._ask("get_competition", "ApiGetCompetitionRequest")

    def _read_verdict(self, submission: Any, ref: int) -> Verdict:
        return Verdict(
            Status(submission.status.name.lower()),
            ref=ref,
            error=self.client.redact(submission.error_description) or None,
            public_score=_number(submission.public_score),
            private_score=_number(submission.private_score),
        )

    def _is_fetched(self) -> bool:
        # A download appears in one rename, so any file here means all of them, whether we or the user put them there.
        return any(not path.name.startswith(".") for path in self.folder.glob("*"))

    def _download(self, staging: Path, report: Report) -> Path:
        archive = staging / f"{self.slug}.zip"
        reply = self._ask("download_data_files", "ApiDownloadDataFilesRequest")
        size = int(reply.headers.get("Content-Length", 0))
        with _watching(archive, size, f"download {self.slug}", report):
            self.client.save(reply, archive)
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

    def _ask(self, method: str, request_type: str, **fields: Any) -> Any:
        return self.client.call(method, request_type, competition_name=self.slug, **fields)


def _in_utc(time: datetime | None) -> datetime | None:
    """The client drops the time zone."""
    return time and time.replace(tzinfo=UTC)


def _number(score: object) -> float | None:
    try:
        number = float(str(score))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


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
