import os
import shlex
import signal
from contextlib import suppress
from typing import NoReturn

import click

from hive import __version__
from hive_cli.wrapper.child import become, die_of

_WRAPPED = "HIVE_PROGRESS_WRAPPED"


@click.command(
    context_settings={"allow_interspersed_args": False, "help_option_names": ["-h", "--help"]}
)
@click.option("--title", help="A few words on what runs and why.")
@click.version_option(__version__, prog_name="hive-progress")
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def hive_progress(title: str | None, command: tuple[str, ...]) -> NoReturn:
    """Run COMMAND unchanged, and report its progress to Hive.

    Lines such as "##hive-progress step=4 total=12 name=login" become steps. With no
    HIVE_API_TOKEN or HIVE_API_TOKEN_FILE, or with HIVE_PROGRESS=0, it only runs the command.
    """
    if not _reporting():
        become(command)
    from hive_cli.wrapper.reporter import Reporter
    from hive_cli.wrapper.session import Session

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


def main() -> None:
    hive_progress(prog_name="hive-progress")
