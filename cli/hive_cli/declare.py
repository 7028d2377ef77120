"""Declaring commands: every one gets the shared options, and errors become exit codes here."""

import inspect
import os
import re
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, TypeVar

import typer
from typer.core import TyperGroup

from hive.errors import HiveError, Queued, first_cause
from hive_cli.invocation import Invocation, Process
from hive_cli.output import Output, note

FAILED, BAD_USAGE, TIMED_OUT, QUEUED, INTERRUPTED, CLOSED_PIPE = 1, 2, 3, 4, 130, 141

F = TypeVar("F", bound=Callable[..., None])

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Don't ask first.")]
ProjectOption = Annotated[
    str | None,
    typer.Option(
        "--project", "-p", help="Default: the project around this folder, or the only one."
    ),
]

_SHARED = {
    "json": (bool, False, typer.Option("--json", help="Print the API's own reply.")),
    "jsonl": (bool, False, typer.Option("--jsonl", help="Print one JSON item a line.")),
    "jq": (str | None, None, typer.Option("--jq", metavar="EXPR", help="Filter the JSON reply.")),
    "workspace": (
        str | None,
        None,
        typer.Option("--workspace", "-w", metavar="NAME", help="The workspace's name or folder."),
    ),
}
_SHARED_WORDS = {"--json": 1, "--jsonl": 1, "--jq": 2, "--workspace": 2, "-w": 2}

# No argument can hold this, so it safely marks text that only looks like an option.
_GUARD = "\0"
_TEXT_WITH_A_DASH = re.compile(r"-[^=\s]*\s")


def guard_dashes(arguments: list[str]) -> list[str]:
    """Let a Markdown list item (`- fixed it`) be an argument."""
    return [_GUARD + each if _TEXT_WITH_A_DASH.match(each) else each for each in arguments]


def _unguarded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_unguarded, value))
    return value.removeprefix(_GUARD) if isinstance(value, str) else value


class Group(TyperGroup):
    """Takes the shared options before the command's name too, and may have a default command."""

    default: str | None = None
    default_takes_argument = False

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        start = 0
        while start < len(args) and (name := args[start].partition("="))[0] in _SHARED_WORDS:
            start += 1 if name[1] else _SHARED_WORDS[name[0]]
        shared, rest = args[:start], args[start:]
        if self.default and not ctx.resilient_parsing and self._wants_default(rest):
            rest = [self.default, *rest]
        return super().parse_args(ctx, [*rest[:1], *shared, *rest[1:]])

    def _wants_default(self, args: list[str]) -> bool:
        if args and (args[0] in self.commands or args[0] in ("-h", "--help")):
            return False
        return not args or args[0].startswith("-") or self.default_takes_argument


def group(
    name: str | None = None, help: str = "", default: str | None = None, *, argument: bool = False
) -> typer.Typer:
    """Without a name, its commands stand at the top level."""
    cls = type("Group", (Group,), {"default": default, "default_takes_argument": argument})
    return typer.Typer(name=name, help=help, cls=cls, rich_markup_mode=None)


def command(
    app: typer.Typer, name: str | None = None, *, in_place: bool = False, **settings: Any
) -> Callable[[F], F]:
    """The function takes an Invocation first.

    `in_place` is for one that names a file, starts a program or owns the terminal.
    """

    def register(function: F) -> F:
        @wraps(function)
        def invoke(ctx: typer.Context, **given: Any) -> None:
            given = {key: _unguarded(value) for key, value in given.items()}
            json, jsonl, jq, workspace = (given.pop(f"shared_{key}") for key in _SHARED)
            process: Process = ctx.obj
            if in_place:
                process.require_own()
            hive = Invocation(process, Output(json, jsonl, jq), workspace)
            try:
                function(hive, **given)
            except Queued as queued:
                hive.out.data(queued.details, lambda shown: note(f"hive: {shown['message']}"))
                raise typer.Exit(QUEUED) from None
            except (HiveError, OSError, BaseExceptionGroup) as error:
                raise typer.Exit(_exit_code(first_cause(error))) from None
            finally:
                if hive.api.notice:
                    note(hive.api.notice)

        keyword = inspect.Parameter.KEYWORD_ONLY
        own = list(inspect.signature(function).parameters.values())[1:]
        parameters = [
            inspect.Parameter("ctx", keyword, annotation=typer.Context),
            *(each.replace(kind=keyword) for each in own),
            *(
                inspect.Parameter(
                    f"shared_{key}", keyword, default=default, annotation=Annotated[kind, option]
                )
                for key, (kind, default, option) in _SHARED.items()
            ),
        ]
        invoke.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        invoke.__annotations__ = {each.name: each.annotation for each in parameters}
        app.command(name, **settings)(invoke)
        return function

    return register


def _exit_code(error: BaseException) -> int:
    if isinstance(error, BrokenPipeError):
        return CLOSED_PIPE
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED
    if isinstance(error, OSError):
        about = error.filename or ("the current folder" if _folder_is_gone() else "error")
        note(f"hive: {about}: {error.strerror or error}")
    elif isinstance(error, HiveError):
        note(f"hive: {error}")
    else:
        raise error
    return FAILED


def _folder_is_gone() -> bool:
    try:
        os.getcwd()
    except FileNotFoundError:
        return True
    return False
