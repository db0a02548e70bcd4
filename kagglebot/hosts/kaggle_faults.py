"""Turning the Kaggle client's exceptions into Kaggle's own reason and the user's next step."""

import requests

from kagglebot.errors import BusyError, InputError, KagglebotError, QuotaError, ServerError, UnansweredError

NO_CREDENTIALS = """No working Kaggle credentials were found.
Create a token at https://www.kaggle.com/settings/api, then set KAGGLE_API_TOKEN or save it as ~/.kaggle/access_token.
KAGGLE_USERNAME with KAGGLE_KEY, kaggle.json and `kaggle auth login` work too.
To try kagglebot with no account: kagglebot run practice-digits --ensemble --budget 45s"""


def accept_the_rules(slug: str) -> str:
    return f"Accept the rules at https://www.kaggle.com/competitions/{slug}/rules, then try again."


def explain(error: Exception, slug: str) -> KagglebotError:
    """Never quotes the exception itself, whose text can hold a header or a signed address."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return _explain_reply(error.response, slug)
    if isinstance(error, requests.Timeout):
        return UnansweredError("Kaggle did not answer in time. Try again, or raise request_timeout in kagglebot.toml.")
    if isinstance(error, requests.ConnectionError | requests.exceptions.ChunkedEncodingError):
        return UnansweredError("The connection to Kaggle failed. Check your network and proxy, then try again.")
    return UnansweredError(f"Kaggle's reply could not be read ({type(error).__name__}). Try again later.")


def _explain_reply(reply: requests.Response, slug: str) -> KagglebotError:
    status, reason = _status_and_reason(reply)
    said, words = f"Kaggle answered {status}: {reason}\n", reason.lower()
    page = f"https://www.kaggle.com/competitions/{slug}"
    if status >= 500:
        gateway = status in (502, 504)  # behind it, the request may still be at work
        return (UnansweredError if gateway else ServerError)(said + "Try again later.")
    if status == 401:
        return KagglebotError(
            said + "Create a new token at https://www.kaggle.com/settings/api. An old token in KAGGLE_API_TOKEN or "
            "~/.kaggle/access_token is used even when a good key is set: remove it."
        )
    if status == 429:
        busy, asked = BusyError(said + "Wait a while, then try again."), reply.headers.get("Retry-After", "")
        busy.retry_after = int(asked) if asked.isdecimal() else 0
        return busy
    if "daily submission" in words:
        return QuotaError(said + "The allowance starts again at 00:00 UTC.")
    if "rules" in words:
        return KagglebotError(said + accept_the_rules(slug))
    if status == 404:
        return InputError(said + f"Check that {page} exists.")
    if status == 403:
        return KagglebotError(said + f"Check the spelling of {slug!r}, and accept the rules at {page}/rules.")
    return KagglebotError(said + f"See {page}.")


def _status_and_reason(reply: requests.Response) -> tuple[int, str]:
    """Kaggle has two error envelopes, and the older, flat one can come inside a 200."""
    try:
        body = reply.json()
        fault = body.get("error", body)
        return (reply.status_code if reply.status_code >= 400 else int(fault["code"])), str(fault["message"])
    except (ValueError, KeyError, AttributeError, TypeError):
        return reply.status_code, reply.reason or "no reason given"
