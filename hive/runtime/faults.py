"""Why a background job failed, for the user. None may take the daemon down with it."""

import logging

from hive.errors import HiveError, first_cause

logger = logging.getLogger(__name__)


def explain(error: Exception) -> str:
    if isinstance(cause := first_cause(error), HiveError):
        return str(cause)
    logger.error("A background job failed", exc_info=cause)
    return f"Unexpected fault: {cause!r}."
