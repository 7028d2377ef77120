"""Runs one command, and ends it with all its descendants when the daemon lets go or dies.

Usage: python supervisor.py LIFELINE FOLDER COMMAND...

LIFELINE is a pipe whose other end only the daemon holds, so even `kill -9` closes it. This file
runs as a script and imports little, because it starts before every provider.
"""

import ctypes
import os
import select
import signal
import sys
from contextlib import suppress

GRACE_SECONDS = 2
CANNOT_RUN = 127
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Keep descendants that detach (a dev server, say) below this process, where Linux can."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_descendants() -> None:
    import psutil

    for how in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        living = psutil.Process().children(recursive=True)
        for process in living:
            with suppress(psutil.Error):
                process.send_signal(how)
        psutil.wait_procs(living, timeout=GRACE_SECONDS)


def _reap(child: int) -> tuple[int | None, bool]:
    """The child's exit code if it has just ended, and whether any child is left."""
    code = None
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                code = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return code, False
    return code, True


def supervise(lifeline: int, folder: str, command: list[str]) -> int:
    os.set_inheritable(lifeline, False)
    adopt_orphans()
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    try:
        os.chdir(folder)  # Again, since the daemon entered it before it changed accounts.
    except OSError as error:
        user = os.environ.get("USER", os.geteuid())
        os.write(2, os.fsencode(f"The user {user} can't use {folder}: {error.strerror}.\n"))
        return CANNOT_RUN
    # Python ignores these, and children would inherit that.
    restored = (signal.SIGPIPE, signal.SIGXFSZ)
    try:
        child = os.posix_spawnp(command[0], command, os.environ, setpgroup=0, setsigdef=restored)
    except OSError as error:
        os.write(2, f"Can't run {command[0]}: {error.strerror}\n".encode())
        return CANNOT_RUN
    code, any_left, waiting = None, True, select.poll()
    for descriptor in (lifeline, signals):
        waiting.register(descriptor, select.POLLIN)
    while code is None:
        if lifeline in dict(waiting.poll()) or signal.SIGTERM in os.read(signals, 256):
            break
        code, any_left = _reap(child)
    if any_left:
        end_descendants()
    # Without a subreaper (macOS), orphans are found only by their group.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child, signal.SIGKILL)
    code = -signal.SIGTERM if code is None else code
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    os._exit(supervise(int(sys.argv[1]), sys.argv[2], sys.argv[3:]))
