"""The `hive chat` commands that change a chat's entry in the list."""

from typing import Annotated

import typer

from hive.domain.wording import counted
from hive_cli.chat_options import Chat
from hive_cli.client import given, path
from hive_cli.declare import Yes, command, group
from hive_cli.invocation import Invocation

app = group()


@command(app)
def rename(hive: Invocation, chat: Chat, title: str) -> None:
    """Give a chat a title, of up to 64 characters."""
    reply = hive.api.post(path("chats", chat, "title"), {"title": hive.text(title)})
    hive.out.reply(reply, lambda now: hive.out.line(f'{now["id"]} is now "{now["title"]}".'))


@command(app)
def project(
    hive: Invocation,
    chat: Chat,
    name: Annotated[str | None, typer.Argument(metavar="[PROJECT]")] = None,
    none: Annotated[bool, typer.Option("--none", help="End the association.")] = False,
) -> None:
    """Associate a chat with a project. It keeps its own folder."""
    if none == bool(name):
        raise typer.BadParameter("Give a project or --none.")
    reply = hive.api.post(path("chats", chat, "project"), {"project": name})
    hive.out.reply(
        reply, lambda now: hive.out.line(f"{now['id']} is in {now['project'] or 'no project'}.")
    )


@command(app)
def read(hive: Invocation, chat: Chat) -> None:
    """Mark a chat's latest answer as read, without showing it."""
    hive.out.reply(hive.api.post(path("chats", chat, "read")), lambda _: None)


@command(app)
def fork(
    hive: Invocation,
    chat: Chat,
    turn: Annotated[
        str | None,
        typer.Option("--turn", "--at", help="The last turn to keep: its number or id."),
    ] = None,
    title: str | None = None,
) -> None:
    """Start a new chat from this one's transcript, in the same folder. A pipe gets just its id."""
    hive.out.reply(
        hive.api.post(path("chats", chat, "fork"), given(turn=turn, title=title)),
        lambda new: hive.out.created(
            new["id"], f'Created {new["id"]}, "{new["title"]}", with {_turns(new["turnCount"])}.'
        ),
    )


@command(app)
def queue(
    hive: Invocation,
    chat: Chat,
    remove: Annotated[
        str | None, typer.Option(metavar="TURN", help="Take this message out of the queue.")
    ] = None,
) -> None:
    """List the messages that wait behind the running reply, or remove one."""
    if remove:
        reply = hive.api.delete(path("chats", chat, "turns", remove))
        hive.out.reply(reply, lambda _: hive.out.line(f"Removed {remove}."))
        return
    hive.out.data(
        hive.api.read(path("chats", chat), turns=1)["queue"],
        lambda waiting: hive.out.table(
            ("turn", "message", "files"),
            ((each["id"], each["text"], ", ".join(each["files"])) for each in waiting),
            "No message is waiting.",
        ),
    )


@command(app)
def delete(hive: Invocation, chat: Chat, yes: Yes = False) -> None:
    """Delete a chat and erase its transcript for good. Its folder stays."""
    found = hive.api.read(path("chats", chat), turns=1)
    named = f'"{found["title"]}" ({found["id"]}, {_turns(found["turnCount"])})'
    hive.confirm(f"Delete {named} and erase its transcript for good?", yes)
    reply = hive.api.delete(path("chats", found["id"]))
    hive.out.reply(reply, lambda _: hive.out.line(f"Deleted {named}. {found['folder']} stays."))


def _turns(count: int) -> str:
    return counted(count, "turn")
