"""The `hive chat` commands for attached context."""

import os
from typing import Annotated, Any

import typer

from hive_cli.chat_options import Chat
from hive_cli.client import path
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation

app = group()


@command(app, in_place=True)
def attach(
    hive: Invocation,
    chat: Chat,
    paths: Annotated[list[str], typer.Argument(help="Files and folders. No copy is made.")],
) -> None:
    """Link files and folders to a chat. Every later turn sees them, until you detach them."""
    body = {"paths": list(map(os.path.realpath, paths))}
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
        rows = (
            (x["id"], x["kind"], x["path"] or x["label"], "" if x["reachable"] else "unavailable")
            for x in attached
        )
        hive.out.table(("id", "kind", "path", "state"), rows, "Nothing is attached.")

    hive.out.reply(reply, render)
