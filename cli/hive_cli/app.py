"""The typer app. Each command's module loads when it is first named."""

from functools import cache
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from hive import __version__
from hive_cli.declare import CLOSED_PIPE, Group, guard_dashes
from hive_cli.invocation import NeedsOwnProcess, Process

# Each name, and its module in hive_cli.commands.
COMMANDS = {
    "init": "node",
    "demo": "demo",
    "tasks": "tasks",
    "agents": "agents",
    "assistant": "assistant",
    "lanes": "lanes",
    "chat": "chat",
    "ask": "ask",
    "inbox": "inbox",
    "slot": "slot",
    "worktrees": "worktrees",
    "skills": "skills",
    "notes": "notes",
    "progress": "progress",
    "notify": "notifications",
    "notifications": "notifications",
    "events": "events",
    "metrics": "metrics",
    "console": "console",
    "log": "log",
    "cluster": "cluster",
    "projects": "projects",
    "workspace": "workspace",
    "settings": "settings",
    "token": "token",
    "trust": "trust",
    "key": "key",
    "providers": "node",
    "status": "node",
    "doctor": "doctor",
    "serve": "node",
    "stop": "node",
    "mcp": "mcp",
}


@cache
def _group(module: str) -> TyperGroup:
    return typer.main.get_group(import_module(f"hive_cli.commands.{module}").app)


class _Root(Group):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            self.commands.update((name, self.get_command(ctx, name)) for name in COMMANDS)
            return None  # With them loaded, typer can suggest the nearest.
        group = _group(COMMANDS[cmd_name])
        return group if group.name == cmd_name else group.commands[cmd_name]


app = typer.Typer(
    cls=_Root,
    no_args_is_help=True,
    # Plain help reads no colour variables at import, so it is the same from the warm process.
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"hive {__version__}")
        raise typer.Exit


@app.callback()
def hive(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Durable chats and a task board for AI coding agents, on an append-only log."""


@cache
def root() -> Any:
    return typer.main.get_command(app)


def preload() -> None:
    """Do ahead of time what a command would do on first use."""
    for module in ("httpcore", "jq", "rich.cells", "rich.console", "rich.table"):
        import_module(module)
    for name in COMMANDS:
        root().get_command(None, name)


def run(arguments: list[str], *, warm: bool = False) -> int:
    """Run one command line, and give its exit code."""
    # These find the user's shell among this process's parents.
    if warm and {"--install-completion", "--show-completion"} & set(arguments):
        raise NeedsOwnProcess
    try:
        root().main(guard_dashes(arguments), prog_name="hive", obj=Process(warm))
    except SystemExit as ending:
        # typer ends with 1 when its help meets a closed pipe.
        closed = isinstance(ending.__context__, BrokenPipeError)
        return CLOSED_PIPE if closed else int(ending.code or 0)
    return 0
