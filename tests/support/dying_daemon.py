"""The real daemon, which sends itself `kill -9` once in every step of a lane's run.

Usage: python dying_daemon.py before|after N

It dies at each step's Nth commit, and is forked again, which saves importing it all anew.
It prints `ready` and `died` for each life, and the event that ends or pauses the lane.
"""

import os
import signal
import sys
from multiprocessing.sharedctypes import RawValue

import hive.server.daemon  # noqa: F401
from hive.domain.rules import register_events
from hive.home import Home
from hive.log.store import EventLog
from hive_cli.serve import run_daemon

moment, fatal = sys.argv[1], int(sys.argv[2])
commits = RawValue("i", -1)
"""How many this step has had, over all lives. With no crash to come in it, -1."""
append = EventLog.append


def count_and_maybe_die():
    if commits.value >= 0:
        commits.value += 1
        if commits.value == fatal:
            commits.value = -1
            os.kill(os.getpid(), signal.SIGKILL)


def append_and_die(log, records):
    kinds = {record.event.kind for record in records}
    # Dying before a commit differs from dying after the last only where git has acted between.
    if moment == "before" and any(kind.startswith("lane.") for kind in kinds):
        count_and_maybe_die()
    append(log, records)
    if kinds & {"lane.run_started", "lane.stepped"}:
        commits.value = 0
    for kind in kinds & {"lane.ended", "lane.paused"}:
        print(kind, flush=True)
    if moment == "after":
        count_and_maybe_die()
    if "lane.ended" in kinds:
        commits.value = -1


register_events()
EventLog.append = append_and_die
while child := os.fork():
    if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != -signal.SIGKILL:
        sys.exit()
    print("died", flush=True)
run_daemon(Home(), lambda _: print("ready", flush=True))
