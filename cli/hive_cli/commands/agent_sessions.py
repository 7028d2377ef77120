"""The `hive agents` commands about sessions."""

from typing import Annotated, Any

import typer

from hive_cli.agent_options import agent_path
from hive_cli.client import HERE, path
from hive_cli.declare import ProjectOption, command, group
from hive_cli.invocation import Invocation

app = group()

_COUNTS = ("prompts", "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


@command(app)
def activity(
    hive: Invocation,
    name: str,
    project: ProjectOption = None,
    detail: Annotated[bool, typer.Option("--detail", help="Longer texts, more calls.")] = False,
) -> None:
    """Show what an agent is doing: its task, latest reply and last tool calls."""

    def render(now: Any) -> None:
        size, limit = now["transcriptMB"], now["transcriptWarnMB"]
        long = f"{size} MB. A handover to itself makes it short again."
        hive.out.fields(
            [
                ("Status", now["status"]),
                ("Note", now["statusMessage"]),
                ("Task", now["currentTask"]),
                ("Reply", now["latestReply"]),
                ("Tool calls", now["toolCalls"]),
                *(
                    (each["tool"], each["summary"] + " (failed)" * each["failed"])
                    for each in now["recentTools"]
                ),
                ("Editing", ", ".join(now["lockedFiles"])),
                ("Transcript", long if size and limit and size > limit else None),
            ]
        )

    hive.out.reply(hive.api.get(agent_path(project, name, "activity"), detail=detail), render)


@command(app)
def handover(
    hive: Invocation,
    name: str,
    to: Annotated[
        str | None, typer.Argument(help="Default: itself, in a new conversation.")
    ] = None,
    project: ProjectOption = None,
    latest: Annotated[
        bool, typer.Option("--latest", help="Pass on the latest handover, and write none.")
    ] = False,
) -> None:
    """Have an agent write a handover, and another carry on from it."""
    body = {"from": name, "to": to or name, "handover": not latest}
    reply = hive.api.post(path("projects", project or HERE, "handover"), body)
    hive.out.reply(reply, lambda begun: hive.out.line(begun["note"]))


@command(app)
def sessions(hive: Invocation, project: ProjectOption = None) -> None:
    """List a project's sessions, newest first."""

    def render(found: Any) -> None:
        cells = (
            (
                *(each[name] for name in ("id", "agent", "provider")),
                "running" if each["running"] else hive.out.when(each["lastActivity"]),
                _cost(each["usage"]),
                each["name"],
            )
            for each in found
        )
        hive.out.table(("id", "agent", "provider", "active", "cost", "name"), cells, "No sessions.")

    hive.out.reply(hive.api.get(path("projects", project or HERE, "sessions")), render)


@command(app)
def usage(
    hive: Invocation,
    name: Annotated[str | None, typer.Argument(help="Default: the only agent.")] = None,
    project: ProjectOption = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="Default: its latest.")] = None,
) -> None:
    """Show a session's tokens and cost by day. A ~ marks an estimate."""

    def render(used: Any) -> None:
        rows = [*used["days"].items(), ("total", used)]
        hive.out.table(
            ("day", "prompts", "input", "output", "cache read", "cache write", "cost"),
            ((day, *(each[count] for count in _COUNTS), _cost(each)) for day, each in rows),
        )

    route = path("projects", project or HERE, "usage")
    hive.out.reply(hive.api.get(route, agent=name, sessionId=session), render)


@command(app)
def mcp(
    hive: Invocation,
    name: str,
    servers: Annotated[list[str] | None, typer.Argument(help="Default: all that are on.")] = None,
    project: ProjectOption = None,
    none: Annotated[bool, typer.Option("--none", help="Only Hive's own server.")] = False,
) -> None:
    """Choose which of its project's MCP servers an agent gets, from its next start."""
    body = {"mcpServers": [] if none else servers or ["*"]}
    reply = hive.api.patch(agent_path(project, name), body)
    hive.out.reply(reply, lambda agent: hive.out.line(f"Changed {agent['name']}."))


def _cost(used: Any) -> str:
    return "" if used["costUsd"] is None else f"{'~' * used['costEstimated']}${used['costUsd']:.2f}"
