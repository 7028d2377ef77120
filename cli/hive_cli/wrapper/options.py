from typing import NoReturn

import click

from hive import __version__
from hive_cli.wrapper.wrapping import wrap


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
    wrap(title, command)
