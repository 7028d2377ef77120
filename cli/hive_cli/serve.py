"""The daemon with what the command line adds to it: the warm process, and programs for sessions.

Run as a module, it goes into the background and reports on the descriptor that it is given.
"""

import logging
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress

from hive.errors import HiveError
from hive.home import Home, write_whole

# What sessions find on their PATH, whichever way Hive was installed.
_PROGRAMS = {"hive": "hive_cli.launcher", "hive-progress": "hive_cli.wrapper.main"}


def run_daemon(home: Home, on_ready: Callable[[str], object]) -> None:
    from hive.server.daemon import serve

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with ExitStack() as stack:

        def ready(url: str) -> None:
            _write_programs(home)
            if os.environ.get("HIVE_WARM") != "0":
                command = [sys.executable, "-P", "-m", "hive_cli.warm", str(home.path)]
                # It ends when this pipe closes, also if the daemon is killed.
                warm = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
                stack.callback(warm.wait)
                stack.callback(warm.terminate)
            on_ready(url)

        serve(home, ready)


def _write_programs(home: Home) -> None:
    home.programs.mkdir(exist_ok=True)
    for name, module in _PROGRAMS.items():
        command = shlex.join([sys.executable, "-P", "-c", f"from {module} import main; main()"])
        script, path = f'#!/bin/sh\nexec {command} "$@"\n'.encode(), home.programs / name
        if not path.exists() or path.read_bytes() != script:
            write_whole(path, script, 0o700)


def _run_in_background(descriptor: int) -> None:
    # A second fork, so that the command that started the daemon is not left as its parent.
    if os.fork():
        os._exit(0)
    os.set_inheritable(descriptor, False)
    with open(descriptor, "wb", buffering=0) as report:
        try:
            run_daemon(Home(), lambda _: report.close())
        except HiveError as error:
            logging.error("%s", error)
            with suppress(ValueError, OSError):
                report.write(str(error).encode(errors="replace"))
            sys.exit(1)


if __name__ == "__main__":
    _run_in_background(int(sys.argv[1]))
