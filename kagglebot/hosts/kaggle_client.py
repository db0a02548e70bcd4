"""Kaggle's official client, made safe to leave alone. No other module imports it."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

import requests
from requests.adapters import HTTPAdapter
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from kagglebot.errors import BusyError, KagglebotError, UnansweredError
from kagglebot.hosts.kaggle_faults import NO_CREDENTIALS, explain

CREDENTIALS = ("KAGGLE_API_TOKEN", "KAGGLE_USERNAME", "KAGGLE_KEY")
TRIES = 5
_LONGEST_PAUSE = 60
Result = TypeVar("Result")


class KaggleClient:
    def __init__(self, slug: str, timeout: float, first_pause: float, tries: int = TRIES) -> None:
        self._slug = slug
        self._timeout = timeout
        self._first_pause = first_pause
        self._tries = tries
        self._secrets: list[str] = []

    def call(
        self, method: str, request_type: str, repeatable: bool = True, service: str = "competition", **fields: object
    ) -> Any:
        """A call that is not `repeatable` is tried again only when Kaggle says that it did nothing."""
        api = self._api
        package = service.removesuffix("s") + "s"
        request = getattr(import_module(f"kagglesdk.{package}.types.{service}_api_service"), request_type)()
        for name, value in fields.items():
            setattr(request, name, value)

        def attempt() -> Any:
            with api.build_kaggle_client() as client:
                return attrgetter(f"{package}.{service}_api_client.{method}")(client)(request)

        return self._patiently(attempt, repeatable)

    def put(self, url: str, content: bytes) -> None:
        def attempt() -> None:
            stored = requests.put(url, data=content, timeout=self._timeout)
            if stored.ok and _is_web_page(stored.content):
                raise UnansweredError("A web page came in place of the storage's answer. Try again.")
            if stored.status_code not in (200, 201):
                kind = UnansweredError if stored.status_code >= 429 else KagglebotError
                raise kind(f"Kaggle's storage answered {stored.status_code}. Try again.")

        self._patiently(attempt)

    def get(self, url: str) -> bytes:
        def attempt() -> bytes:
            if not (stored := requests.get(url, timeout=self._timeout)).ok or _is_web_page(stored.content):
                raise UnansweredError(f"Kaggle's storage answered {stored.status_code} without the file. Try again.")
            return stored.content

        return self._patiently(attempt)

    def save(self, reply: requests.Response, ask_again: Callable[[], requests.Response], path: Path) -> None:
        """Each try resumes the one before. The client's own tries would pause for over a minute, whatever we set."""
        replies = [reply]

        def attempt() -> None:
            try:
                current = replies.pop() if replies else ask_again()
            except KagglebotError as error:  # it has had its tries
                raise KagglebotError(str(error)) from None
            with current:
                self._api.download_file(
                    current, str(path), None, quiet=True, resume=True, max_retries=0, timeout=self._timeout
                )

        self._patiently(attempt)

    def read(self, reply: requests.Response) -> bytes:
        """A download that is small enough to hold."""
        with self._guard(), reply:
            return reply.content

    def user(self) -> str:
        return str(self._api.config_values.get("username", ""))

    def stale_token(self) -> str | None:
        """Where a token lies that Kaggle has turned down. The client sends it all the same, even beside a good key."""
        from kagglesdk.kaggle_env import get_access_token_from_env

        with self._guard():
            token, source = get_access_token_from_env()
        try:
            if not token or self._api.config_values.get("token") == token:
                return None
        except (UnansweredError, BusyError):
            raise
        except KagglebotError:
            pass
        return "~/.kaggle/access_token" if source == "access_token" else source

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        return text

    @cached_property
    def _api(self) -> Any:
        def log_in() -> Any:
            from kaggle.api.kaggle_api_extended import KaggleApi

            api = KaggleApi()
            try:
                api.authenticate()
            except SystemExit:
                raise KagglebotError(NO_CREDENTIALS) from None
            return api

        api = self._patiently(log_in)
        self._secrets = [secret for name in ("key", "token", "api_token") if (secret := api.config_values.get(name))]
        return api

    def _patiently(self, attempt: Callable[[], Result], repeatable: bool = True) -> Result:
        def pause(state: RetryCallState) -> float:
            asked = getattr(state.outcome and state.outcome.exception(), "retry_after", 0)
            return min(max(self._first_pause * 2 ** (state.attempt_number - 1), asked), _LONGEST_PAUSE)

        passing = retry_if_exception_type((BusyError, UnansweredError) if repeatable else BusyError)
        retrying = Retrying(retry=passing, wait=pause, stop=stop_after_attempt(self._tries), reraise=True)
        return retrying(self._guard()(attempt))

    @contextmanager
    def _guard(self) -> Iterator[None]:
        """Around every use of the client: it prints, waits for ever and raises without Kaggle's reason."""
        try:
            with _clean_environment(), _default_timeout(self._timeout), redirect_stdout(io.StringIO()):
                yield
        except (requests.RequestException, ValueError, KeyError, TypeError) as error:
            explained = explain(error, self._slug)
            explained.args = (self.redact(str(explained)),)
            raise explained from None


def _is_web_page(content: bytes) -> bool:
    return content[:200].lstrip().lower().startswith((b"<html", b"<!doctype"))


@contextmanager
def _clean_environment() -> Iterator[None]:
    """VERBOSE makes the client print credentials, and an empty one, as an unset CI secret is, passes for a login."""
    saved = {name: os.environ.pop(name) for name in ("VERBOSE", "VERBOSE_OUTPUT", *CREDENTIALS) if name in os.environ}
    os.environ.update({name: value for name in CREDENTIALS if (value := saved.get(name, "").strip())})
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
