"""Expected failures. Each says what failed, why, and where it can, what to do next."""

from typing import Any


class HiveError(Exception):
    status = 500

    def __init__(self, message: str, **details: Any) -> None:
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


def first_cause(error: BaseException) -> BaseException:
    """What a nursery's exception group holds."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
