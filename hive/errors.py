"""Expected failures. Each says what failed, why, and where it can, what to do next."""

from typing import Any


class HiveError(Exception):
    status = 500

    def __init__(self, message: str, /, **details: Any) -> None:
        super().__init__(message)
        self.details = details


class Invalid(HiveError):
    status = 400


class Unauthorized(HiveError):
    status = 401


class Forbidden(HiveError):
    status = 403


class NotFound(HiveError):
    status = 404


class Conflict(HiveError):
    status = 409


class TooLarge(HiveError):
    status = 413


class TooMany(HiveError):
    status = 429


class Failure(HiveError):
    """The request was fine, but the machine could not carry it out."""


class NotSaved(Failure):
    """The log could not be written, so nothing changed."""


class Unavailable(HiveError):
    status = 503


class Elsewhere(Unavailable):
    """Only that node can do this. In a route, it sends the request there.

    It goes as it came, but for a `target` or `body` that would mean something else there.
    """

    def __init__(
        self,
        node: str,
        workspace: str | None = None,
        target: str | None = None,
        body: bytes | None = None,
    ) -> None:
        super().__init__(f"Only the node {node} can do that.")
        self.node, self.workspace = node, workspace
        self.target, self.body = target, body


class Queued(HiveError):
    """No failure: the change is recorded, and waits for its workspace's home."""

    status = 202


class Refused(HiveError):
    """An error that was raised on another node, or in the daemon."""

    def __init__(self, status: int, message: str, **details: Any) -> None:
        super().__init__(message, **details)
        self.status = status


def first_cause(error: BaseException) -> BaseException:
    """What a nursery's exception group holds."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
