"""The `hive chat` commands for attached context."""

import os
from typing import Annotated, Any

import typer

from hive_cli.chat_options import Chat
from hive_cli.client import path
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation
from hive_cli.output import note

app = group()

Node = Annotated[
    str | None, typer.Option(help="Another node of the cluster. Its paths start with / or ~.")
]


@command(app, in_place=True)
def browse(
    hive: Invocation,
    folder: Annotated[str | None, typer.Argument(help="Default: this one, or a node's ~.")] = None,
    node: Node = None,
) -> None:
    """List a folder on any node, to find what to attach."""

    def render(found: Any) -> None:
        rows = ((each["kind"], each["path"]) for each in found["entries"])
        hive.out.table(("kind", "path"), rows, f"{found['path']} is empty.")
        if found["truncated"]:
            note(f"Only the first {len(found['entries'])} are shown.")

    where = (folder or "~") if node else os.path.realpath(folder or ".")
    hive.out.reply(hive.api.get("/files", path=where, node=node), render)


@command(app, in_place=True)
def attach(
    hive: Invocation,
    chat: Chat,
    paths: Annotated[list[str], typer.Argument(help="Files and folders. No copy is made.")],
    node: Node = None,
) -> None:
    """Link files and folders to a chat. Every later turn sees them, until you detach them."""
    body = {"paths": paths if node else list(map(os.path.realpath, paths)), "node": node}
    _show(hive, hive.api.post(path("chats", chat, "attachments"), body))


@command(app, in_place=True)
def detach(
    hive: Invocation,
    chat: Chat,
    names: Annotated[list[str], typer.Argument(help="Each one's path, label or id.")],
) -> None:
    """Unlink files and folders from a chat. They stay on disk."""
    route = path("chats", chat, "attachments")
    attached = {each["path"] for each in hive.api.read(route)}
    meant = [real if (real := os.path.realpath(each)) in attached else each for each in names]
    _show(hive, hive.api.delete(route, name=meant))


@command(app)
def attachments(hive: Invocation, chat: Chat) -> None:
    """List what is attached to a chat."""
    _show(hive, hive.api.get(path("chats", chat, "attachments")))


def _show(hive: Invocation, reply: bytes) -> None:
    def render(attached: Any) -> None:
        rows = ((x["id"], x["kind"], x["node"], x["path"], _state(x)) for x in attached)
        hive.out.table(("id", "kind", "node", "path", "state"), rows, "Nothing is attached.")

    hive.out.reply(reply, render)


def _state(attached: Any) -> str:
    if attached["reachable"]:
        return ""
    at = attached["snapshotAt"]
    return f"offline, snapshot from {at}" if at else "unavailable"
