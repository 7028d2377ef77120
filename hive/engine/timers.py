"""Time acts through events: when a timer is due, a command records what that means."""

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


async def run_timers(engine: Engine) -> None:
    while True:
        now, position = engine.now(), engine.state.position
        due = min((timer.due for timer in timers(engine.state)), default=float("inf"))
        if due <= now:
            await engine.insist(fire_due)
        else:
            with trio.move_on_after(min((due - now) / 1000, _LONGEST_SLEEP_SECONDS)):
                await engine.past(position)
        await trio.sleep(_PAUSE_SECONDS)


def fire_due(tx: Transaction) -> None:
    # One timer's events can make another moot, so look again after each.
    for _ in range(_MOST_IN_ONE_COMMIT):
        timer = min(timers(tx.state), key=attrgetter("due"), default=None)
        if timer is None or timer.due > tx.now:
            return
        timer.fire(tx)
