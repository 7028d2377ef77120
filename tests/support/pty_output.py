"""What one command prints on a terminal."""

import os
import pty
import termios
from contextlib import suppress


def on_terminal(daemon, *arguments, typed="", columns=100, env=None):
    """Gives the exit code and all that was shown."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, columns))
    process = daemon.spawn(*arguments, stdin=theirs, stdout=theirs, stderr=theirs, env=env)
    os.close(theirs)
    shown = b""
    with open(ours, "r+b", buffering=0) as terminal, suppress(OSError):
        terminal.write(typed.encode())
        while more := terminal.read(65536):
            shown += more
    return process.wait(), shown.decode().replace("\r\n", "\n")
