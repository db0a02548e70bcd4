"""Kaggle's notebooks, which its API calls kernels."""

import json
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from kagglebot.errors import BusyError, KagglebotError, NotFoundError, UnansweredError, first_line
from kagglebot.hosts.kaggle_client import KaggleClient

_LOG_LINES = 25
_DENIALS = ("Kaggle answered 403", "Kaggle answered 404")


@dataclass(frozen=True)
class Needs:
    """What a script asks of Kaggle."""

    competition: str
    gpu: bool
    internet: bool
    datasets: tuple[str, ...]
    seconds: int
    """After which Kaggle stops it."""


@dataclass(frozen=True)
class Ending:
    failure: str | None
    """Kaggle's word on it, if it did not complete."""


class Kernels:
    """A `slug` is OWNER/NAME."""

    def __init__(self, client: KaggleClient) -> None:
        self.client = client

    def push(self, slug: str, script: str, needs: Needs) -> int:
        """Starts a new private version, and returns its number. Raises UnansweredError only if it may have done so."""
        saved = self._ask(
            "save_kernel",
            "ApiSaveKernelRequest",
            repeatable=False,
            slug=slug,
            new_title=slug.partition("/")[2],
            text=script,
            language="python",
            kernel_type="script",
            is_private=True,
            enable_gpu=needs.gpu,
            enable_tpu=False,
            enable_internet=needs.internet,
            competition_data_sources=[needs.competition],
            dataset_data_sources=list(needs.datasets),
            session_timeout_seconds=needs.seconds,
            **({"machine_shape": "NvidiaTeslaT4"} if needs.gpu else {}),
        )
        if saved.error:
            raise KagglebotError(self.client.redact(f"Kaggle refused the notebook: {saved.error}"))
        if unattached := [*saved.invalid_competition_sources, *saved.invalid_dataset_sources]:
            raise KagglebotError(
                f"Kaggle would not attach {', '.join(unattached)} to the notebook. "
                "Check that you have accepted the rules, and may read it."
            )
        if not saved.version_number:
            raise UnansweredError("Kaggle gave the notebook no version number.")
        return int(saved.version_number)

    def latest(self, slug: str) -> tuple[int, str]:
        """Its newest version's number and script."""
        kernel = self._ask("get_kernel", "ApiGetKernelRequest", **_named(slug))
        return int(kernel.metadata.current_version_number), kernel.blob.source

    def ending(self, slug: str, version: int) -> Ending | None:
        """None while it waits or runs."""
        reply = self._ask("get_kernel_session_status", "ApiGetKernelSessionStatusRequest", **_named(slug, version))
        failures = {"ERROR": "it failed", "CANCEL_ACKNOWLEDGED": "it was cancelled, or ran out of time"}
        if reply.status.name in failures:
            return Ending(self.client.redact(reply.failure_message) or failures[reply.status.name])
        return Ending(None) if reply.status.name == "COMPLETE" else None

    def output(self, slug: str, version: int, name: str) -> bytes | None:
        token, followed = "", set()
        while token not in followed:
            followed.add(token)
            page = self._outputs(slug, version, token)
            if url := next((file.url for file in page.files if file.file_name == name), None):
                return self.client.get(url)
            token = page.next_page_token
        return None

    def end_of_log(self, slug: str, version: int) -> str:
        log = self._outputs(slug, version, "").log
        try:
            text = "".join(event["data"] for event in json.loads(log))
        except (ValueError, KeyError, TypeError):
            text = log
        return self.client.redact("\n".join(line[:300] for line in text.splitlines()[-_LOG_LINES:]))

    def need_gpu_time(self, seconds: float) -> None:
        try:
            reply = self._ask("get_accelerator_quota_statistics", "ApiGetAcceleratorQuotaStatisticsRequest")
        except KagglebotError:  # the push will say so, if it matters
            return
        if not ((quota := reply.gpu_quota) and quota.total_time_allowed):
            return
        left = quota.total_time_allowed - (quota.time_used or timedelta()) - (quota.time_reserved or timedelta())
        if left.total_seconds() < seconds:
            until = f" until {reply.quota_refresh_time:%Y-%m-%d %H:%M} UTC" if reply.quota_refresh_time else ""
            raise KagglebotError(
                f"Your Kaggle GPU quota has {max(left.total_seconds(), 0) / 60:.0f} minutes left{until}, and the "
                f"notebook needs {seconds / 60:.0f}. Give a smaller --budget, or --device cpu, which needs no quota."
            )

    def _outputs(self, slug: str, version: int, token: str) -> Any:
        request = "ApiListKernelSessionOutputRequest"
        return self._ask("list_kernel_session_output", request, page_token=token, **_named(slug, version))

    def _ask(self, method: str, request_type: str, **fields: Any) -> Any:
        try:
            return self.client.call(method, request_type, service="kernels", **fields)
        except (UnansweredError, BusyError):
            raise
        except KagglebotError as error:  # its advice is about competitions
            said = first_line(error)
            raise (NotFoundError if said.startswith(_DENIALS) else KagglebotError)(said) from None


def _named(slug: str, version: int | None = None) -> dict[str, str]:
    owner, _, name = slug.partition("/")
    return {"user_name": owner, "kernel_slug": name} | ({"version_label": f"v{version}"} if version else {})
