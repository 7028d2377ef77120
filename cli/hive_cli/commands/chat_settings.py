"""The `hive chat` commands for a chat's configuration and capabilities."""

from pathlib import Path
from typing import Annotated, Any

import typer

from hive_cli.agent_options import Mode, Model, Provider, model_for
from hive_cli.client import given, path
from hive_cli.declare import Yes, command, group
from hive_cli.invocation import Invocation
from hive_cli.output import Output, note

app = group()

Chat = Annotated[str, typer.Argument(help="Its id, the start of its id, or its title.")]
Kind = Annotated[str, typer.Argument(metavar="subagent|skill|command")]
Name = Annotated[str, typer.Argument(help="Letters, digits and dashes.")]
McpServers = Annotated[
    list[str] | None,
    typer.Option(
        "--mcp", metavar="NAME", help="Start only these MCP servers. Also `all` or `none`."
    ),
]

_LISTS = {"models": "model", "commands": "command", "skills": "skill", "subagents": "subagent"}


def mcp_choice(names: list[str] | None) -> dict[str, list[str] | None]:
    """A request's field for what `--mcp` was given."""
    if not names:
        return {}
    listed = [name.strip() for each in names for name in each.split(",") if name.strip()]
    words: dict[str, list[str] | None] = {"all": None, "none": []}
    return {"mcpServers": words.get(",".join(listed).lower(), listed)}


@command(app)
def config(
    hive: Invocation,
    chat: Chat,
    provider: Provider = None,
    model: Model = None,
    mode: Mode = None,
    mcp: McpServers = None,
    save_as_default: Annotated[
        bool, typer.Option("--save-as-default", help="Start new chats like this one.")
    ] = False,
) -> None:
    """Show or change a chat's provider, model, permission mode and MCP servers.

    The conversation goes on, and a running reply ends first. An empty model or mode leaves the
    choice to the provider.
    """
    route = path("chats", chat, "config")
    change = given(provider=provider, model=model_for(model), mode=mode) | mcp_choice(mcp)
    if change or save_as_default:
        reply = hive.api.patch(route, change | {"saveAsDefault": save_as_default})
    else:
        reply = hive.api.get(route)

    def render(shown: Any) -> None:
        _print_config(hive.out, shown)
        if save_as_default:
            hive.out.line("New chats will start like this one.")

    hive.out.reply(reply, render)


@command(app)
def capabilities(hive: Invocation, chat: Chat) -> None:
    """List the models, commands, skills, subagents and MCP servers of a chat's provider.

    It starts the provider if need be, which calls no model.
    """

    def render(shown: Any) -> None:
        loaded = (shown["capabilities"] or {}) | {"models": shown["models"]}
        rows = [
            (kind, each["name"], each["description"])
            for field, kind in _LISTS.items()
            for each in loaded.get(field, ())
        ]
        rows += [("mcp", each["name"], _status(each)) for each in loaded.get("mcpServers", ())]
        hive.out.table(("kind", "name", "about"), rows, f"{shown['provider']} reports none.")
        if shown["notice"]:
            note(shown["notice"])

    hive.out.reply(hive.api.post(path("chats", chat, "capabilities")), render)


@command(app)
def create(
    hive: Invocation,
    chat: Chat,
    kind: Kind,
    name: Name,
    description: Annotated[
        str, typer.Option("--description", "-d", help="When the model should use it.")
    ],
    text: Annotated[str | None, typer.Argument(help="Its instructions. - reads stdin.")] = None,
    file: Annotated[Path | None, typer.Option(help="Read its instructions from here.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace one of that name.")] = False,
) -> None:
    """Create a subagent, skill or slash command for a chat's provider, and load it there."""
    if (body := hive.text(text, file)) is None:
        raise typer.BadParameter("Give its instructions as TEXT or with --file.")
    new = {"kind": kind, "name": name, "description": description, "body": body, "replace": replace}
    reply = hive.api.post(path("chats", chat, "assets"), new)
    hive.out.reply(reply, lambda made: hive.out.created(made["path"], f"Wrote {made['path']}."))


@command(app)
def assets(hive: Invocation, chat: Chat) -> None:
    """List what `hive chat create` has made for a chat's provider."""

    def render(made: Any) -> None:
        headers = ("kind", "name", "description", "path")
        rows = ([each[field] for field in headers] for each in made)
        hive.out.table(headers, rows, "None yet. See `hive chat create`.")

    hive.out.reply(hive.api.get(path("chats", chat, "assets")), render)


@command(app, "remove-asset")
def remove_asset(hive: Invocation, chat: Chat, kind: Kind, name: Name, yes: Yes = False) -> None:
    """Remove what `hive chat create` made. A file that you have edited since stays."""
    hive.confirm(f"Remove the {kind} {name} from every chat of that provider?", yes)
    reply = hive.api.delete(path("chats", chat, "assets"), kind=kind, name=name)
    hive.out.reply(reply, lambda gone: hive.out.line(f"Removed the {kind} {gone['name']}."))


def _print_config(out: Output, shown: dict[str, Any]) -> None:
    loaded, servers = shown["capabilities"] or {}, shown["mcpServers"]
    chosen = "all that are configured" if servers is None else ", ".join(servers) or "none"
    out.fields(
        [
            ("Provider", shown["provider"]),
            ("Model", shown["model"] or "the provider's choice"),
            ("Resolved", loaded.get("model")),
            ("Recommended", ", ".join(each["name"] for each in shown["models"])),
            ("Mode", (shown["modes"] and (shown["mode"] or "the provider's choice")) or None),
            ("Modes", ", ".join(each["value"] for each in shown["modes"])),
            ("MCP servers", chosen if shown["selectsMcp"] else None),
            *(("MCP", f"{each['name']}: {_status(each)}") for each in loaded.get("mcpServers", ())),
            ("User", shown["user"]),
            ("Folder", "trusted" if shown["trusted"] else "not trusted"),
        ]
    )
    if shown["pending"]:
        out.line("This applies once the running reply has ended.")
    if shown["notice"]:
        note(shown["notice"])


def _status(server: dict[str, Any]) -> str:
    return f"{server['status']} ({server['source']})" if server["source"] else str(server["status"])
