"""Time acts through events: when a timer is due, a command records what that means."""

import logging
from operator import attrgetter

import trio

from hive.domain.rules import timers
from hive.domain.transaction import Transaction
from hive.engine.engine import Engine

# Looking at the timers at most this often keeps their cost apart from the rate of writes.
_PAUSE_SECONDS = 0.05
# The wall clock can jump, and trio's stands still while a laptop sleeps.
_LONGEST_SLEEP_SECONDS = 60
_MOST_IN_ONE_COMMIT = 20

logger = logging.getLogger(__name__)


async def run_timers(engine: Engine) -> None:
    while True:
        try:
            await _fire_or_wait(engine)
        except Exception:
            # It would fail again at every start, so it must not take the daemon with it.
            logger.exception("A timer failed")
            await trio.sleep(_LONGEST_SLEEP_SECONDS)
        await trio.sleep(_PAUSE_SECONDS)


async def _fire_or_wait(engine: Engine) -> None:
    now, position = engine.now(), engine.state.position
    due = min((timer.due for timer in timers(engine.state)), default=float("inf"))
    if due <= now:
        await engine.insist(fire_due)
    else:
        with trio.move_on_after(min((due - now) / 1000, _LONGEST_SLEEP_SECONDS)):
            await engine.past(position)


def fire_due(tx: Transaction) -> None:
    # One timer's events can make another moot, so look again after each.
    for _ in range(_MOST_IN_ONE_COMMIT):
        timer = min(timers(tx.state), key=attrgetter("due"), default=None)
        if timer is None or timer.due > tx.now:
            return
        timer.fire(tx)
