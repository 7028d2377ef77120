"""The command and route references, from the code's own declarations."""

import inspect
from itertools import groupby

import hive.server.routes  # noqa: F401 (fills the route table)
from hive.server.reference.openapi import purpose, subject
from hive.server.table import ROUTES
from hive_cli.app import root

NOTE = "<!-- Written by `make generate`. -->"


def command_reference():
    lines = [
        NOTE,
        "# Commands",
        "",
        "Every command also takes `--json`, `--jsonl`, `--jq EXPR`, `--workspace NAME` and",
        "`--help`; see [Scripts and pipelines](pipelines.md).",
    ]
    top = root()
    for line in _commands(top, top.context_class(top, info_name="hive"), depth=1):
        lines += ["", line]
    return "\n".join(lines) + "\n"


def _commands(group, parent, depth):
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        if command.hidden:
            continue
        context = command.context_class(command, parent, name)
        path = context.command_path
        yield f"{'#' * (depth + 1)} {path}"
        yield inspect.cleandoc(command.help or "")
        if hasattr(command, "list_commands"):
            if default := getattr(command, "default", None):
                yield f"With no command, it runs `{default}`."
            yield from _commands(command, context, depth + 1)
        else:
            own = [each for each in command.params if not each.name.startswith("shared_")]
            records = filter(None, (each.get_help_record(context) for each in own))
            rows = [f"  {spelling:<28}  {meaning}".rstrip() for spelling, meaning in records]
            usage = " ".join([path, *command.collect_usage_pieces(context)])
            yield "\n".join(["```", usage, *rows, "```"])


def route_reference():
    lines = [
        NOTE,
        "# Routes",
        "",
        "[The HTTP API](api.md) covers connecting and errors, and [Security](security.md) the",
        "roles. Required fields are **bold**. `GET /v1/health` needs no token.",
    ]
    for title, routes in groupby(sorted(ROUTES, key=subject), subject):
        lines += ["", f"## {title}", "", "| Route | Does | Fields | Roles |", "|---|---|---|---|"]
        for route in routes:
            does = purpose(route).replace("|", "\\|")
            cells = [f"`{route.method} {route.path}`", does, _fields(route), _roles(route)]
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def _roles(route):
    return ", ".join(sorted(route.roles))


def _fields(route):
    fields = route.request.model_fields.items() if route.request else ()
    return ", ".join(
        f"**{field.alias or name}**" if field.is_required() else field.alias or name
        for name, field in fields
    )
