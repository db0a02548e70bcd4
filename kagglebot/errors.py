"""Expected failures. Each message gives the cause and the next step."""


class KagglebotError(Exception):
    """The command failed."""

    exit_status = 1


class InputError(KagglebotError):
    """The command line, a setting or a file is wrong."""

    exit_status = 2


class QuotaError(KagglebotError):
    """The team has no submissions left today."""


class BusyError(KagglebotError):
    """The host did nothing, because it has had too many requests."""

    retry_after: float = 0


class UnansweredError(KagglebotError):
    """The host gave no usable answer, so it may or may not have acted on the request."""


class ServerError(UnansweredError):
    """The host broke down over the request, and is no longer working on it."""


class NothingTrainedError(KagglebotError):
    """Every member was left out."""


class NotFoundError(KagglebotError):
    """The host denies having it, or that it is the user's to see."""


class NotebookError(KagglebotError):
    """A notebook ended without what it was to make."""


class UnfitError(NotebookError):
    """A notebook ran without some of its members, so its validation score does not hold."""

    def __init__(self, left_out: dict[str, str]) -> None:
        super().__init__(" ".join(f"{name} was left out: {reason}." for name, reason in left_out.items()))
        self.left_out = left_out


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
