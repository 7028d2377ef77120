"""The real daemon, which sends itself `kill -9` at one commit of a lane's run.

Usage: python dying_daemon.py before|after N
"""

import os
import signal
import sys

from hive.home import Home
from hive.log.store import EventLog
from hive_cli.serve import run_daemon

moment, left, begun = sys.argv[1], int(sys.argv[2]), False
append = EventLog.append


def append_and_die(log, records):
    global left, begun
    kinds = [record.event.kind for record in records]
    begun = begun or "lane.run_started" in kinds
    # Dying before a commit differs from dying after the last only where git has acted between.
    counts = begun and (moment == "after" or any(kind.startswith("lane.") for kind in kinds))
    left -= counts
    if counts and left == 0 and moment == "before":
        os.kill(os.getpid(), signal.SIGKILL)
    append(log, records)
    if counts and left == 0:
        os.kill(os.getpid(), signal.SIGKILL)


EventLog.append = append_and_die
run_daemon(Home(), lambda url: print(url, flush=True))
