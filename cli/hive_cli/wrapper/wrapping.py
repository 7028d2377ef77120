import os
import shlex
import signal
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from hive_cli.wrapper.child import become, die_of
from hive_cli.wrapper.reporter import Reporter
from hive_cli.wrapper.session import Session

_WRAPPED = "HIVE_PROGRESS_WRAPPED"


def wrap(title: str | None, command: Sequence[str]) -> NoReturn:
    if not _reporting():
        become(command)
    try:
        session = Session(command, os.environ | {_WRAPPED: "1"})
    except OSError:  # Out of descriptors or processes, or stdout is closed.
        become(command)
    reporter = Reporter(title, shlex.join(command))
    code = session.run(reporter.hear)
    shell_code = 128 - code if code < 0 else code
    reporter.finish(shell_code, stopped=session.interrupted or shell_code == 128 + signal.SIGINT)
    if code < 0:
        with suppress(OSError):
            die_of(-code)
    os._exit(shell_code)


def _reporting() -> bool:
    env = os.environ
    return (
        bool(env.get("HIVE_API_TOKEN") or env.get("HIVE_API_TOKEN_FILE"))
        and env.get("HIVE_PROGRESS") != "0"
        and env.get(_WRAPPED) != "1"
    )
