"""A competition on Kaggle."""

import json
import time
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from kagglebot.errors import BusyError, InputError, KagglebotError, QuotaError, UnansweredError
from kagglebot.hosts.base import Allowance, Host, Upload
from kagglebot.hosts.downloads import download, is_fetched
from kagglebot.hosts.kaggle_client import KaggleClient
from kagglebot.hosts.kaggle_faults import accept_the_rules
from kagglebot.hosts.leaderboard import as_score, read_leaderboard
from kagglebot.ledger.records import Listed, Standing, Status, Verdict
from kagglebot.progress import Report


class KaggleHost(Host):
    def __init__(self, slug: str, folder: Path, client: KaggleClient) -> None:
        self.slug = slug
        self.folder = folder
        self.client = client

    def fetch(self, report: Report) -> Path:
        if not is_fetched(self.folder):
            facts = json.dumps({"metric": self.metric_name()})  # first, to fail on bad credentials or a wrong slug
            ask = partial(self._ask, "download_data_files", "ApiDownloadDataFilesRequest")
            download(self.folder, self.client, ask, {".competition.json": facts.encode()}, report)
        return self.folder

    def metric_name(self) -> str | None:
        """Kept beside the data, so that `run --no-submit` works offline."""
        facts = self.folder / ".competition.json"
        if facts.exists():
            return json.loads(facts.read_bytes())["metric"]
        return self._competition.evaluation_metric or None

    def takes_submissions(self) -> bool:
        if self._competition.submissions_disabled:
            raise KagglebotError(f"Kaggle has disabled submissions to {self.slug}. Use --no-submit to train anyway.")
        if not self._competition.user_has_entered:
            raise KagglebotError(f"You have not entered {self.slug}. {accept_the_rules(self.slug)}")
        return True

    def takes_only_notebooks(self) -> bool:
        return bool(self._competition.is_kernels_submissions_only)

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
        return self._create("create_submission", "ApiCreateSubmissionRequest", upload, blob_file_tokens=token)

    def _create(self, method: str, request_type: str, upload: Upload, **fields: Any) -> Verdict:
        created = self._ask(method, request_type, repeatable=False, submission_description=upload.description, **fields)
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

    def leaderboard(self) -> list[float]:
        return read_leaderboard(self.client.read(self._ask("download_leaderboard", "ApiDownloadLeaderboardRequest")))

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
            public_score=as_score(submission.public_score),
            private_score=as_score(submission.private_score),
        )

    def _ask(self, method: str, request_type: str, **fields: Any) -> Any:
        return self.client.call(method, request_type, competition_name=self.slug, **fields)


def _in_utc(time: datetime | None) -> datetime | None:
    """The client drops the time zone."""
    return time and time.replace(tzinfo=UTC)
