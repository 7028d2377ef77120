"""Becoming the command, and ending as it ended."""

import os
import resource
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NoReturn


def become(command: Sequence[str], env: Mapping[str, str] = os.environ) -> NoReturn:
    # Python ignores these two, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], list(command), env)
    except (OSError, ValueError) as error:
        complain(f"can't run {command[0]!r}: {getattr(error, 'strerror', error)}")
        os._exit(127 if isinstance(error, FileNotFoundError | ValueError) else 126)


def die_of(number: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # The command's core is the one of use.
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


def kill_tree(pid: int) -> None:
    import psutil

    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()


def complain(text: str) -> None:
    with suppress(OSError):
        os.write(2, f"hive-progress: {text}\n".encode(errors="replace"))
