import os
from typing import Annotated

import typer

from hive.errors import Invalid
from hive_cli import chat_options as options
from hive_cli.agent_options import Mode, Model, Provider
from hive_cli.chat.opening import open_conversation, open_new_chat
from hive_cli.chat.sending import message, post_message, show_reply
from hive_cli.client import given
from hive_cli.commands import (
    chat_answers,
    chat_context,
    chat_folders,
    chat_manage,
    chat_reading,
    chat_settings,
)
from hive_cli.commands.chat_settings import McpServers, mcp_choice
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation

app = group(
    "chat",
    "Durable conversations with a provider.\n\n"
    "`hive chat` opens a new one, `hive chat CHAT` an earlier one, and `hive chat -c` the latest.",
    default="open",
    argument=True,
)
for module in (chat_reading, chat_answers, chat_manage, chat_context, chat_settings, chat_folders):
    app.add_typer(module.app)


@command(app, "open")
def open_chat(
    hive: Invocation,
    chat: Annotated[str | None, typer.Argument(help="Default: a new chat.")] = None,
    latest: options.Continue = False,
    title: options.Title = None,
    provider: Provider = None,
    model: Model = None,
    mode: Mode = None,
    folder: options.Folder = None,
    project: options.Project = None,
    activity: options.Activity = None,
) -> None:
    """Chat interactively. `open` may be left out."""
    new = options.new_chat_body(
        title=title, provider=provider, model=model, mode=mode, folder=folder, project=project
    )
    if chat is not None and latest:
        raise typer.BadParameter("Name a chat or pass --continue, not both.")
    name = options.LATEST if latest else chat
    if name is not None:
        options.refuse_for_existing(new)
    if hive.interactive and not hive.out.machine:
        if name is None:
            open_new_chat(hive, new, activity=activity)
        else:
            open_conversation(hive, name, activity=activity)
    elif name is None and not new:
        chat_reading.list_chats(hive)
    else:
        raise Invalid(
            f"Opening {'a chat' if chat is None else repr(chat)} needs a terminal. "
            "Scripts use `hive chat send` and `hive chat show`; `hive chat --help` has the rest."
        )


@command(app)
def new(
    hive: Invocation,
    title: options.Title = None,
    provider: Provider = None,
    model: Model = None,
    mode: Mode = None,
    mcp: McpServers = None,
    folder: options.Folder = None,
    folder_name: Annotated[
        str | None, typer.Option(metavar="NAME", help="Work in this folder of ~/hive-chats.")
    ] = None,
    notes: Annotated[bool, typer.Option("--notes", help="Work in the Notes vault.")] = False,
    design: Annotated[bool, typer.Option("--design", help="Design HTML mock screens.")] = False,
    attach: Annotated[
        list[str] | None, typer.Option(metavar="PATH", help="Link this as context.")
    ] = None,
    project: options.Project = None,
) -> None:
    """Create a chat. A pipe gets just its id."""
    body = options.new_chat_body(
        title=title, provider=provider, model=model, mode=mode, folder=folder, project=project
    )
    body |= mcp_choice(mcp) | given(
        folderName=folder_name,
        notes=notes or None,
        design=design or None,
        attach=attach and list(map(os.path.abspath, attach)),
    )
    sentence = "Created chat {0}. Open it with `hive chat {0}`."
    hive.out.reply(
        hive.api.post("/chats", body),
        lambda chat: hive.out.created(chat["id"], sentence.format(chat["id"])),
    )


@command(app)
def send(
    hive: Invocation,
    chat: options.Chat,
    words: options.Words = None,
    files: options.Files = None,
    steer: Annotated[bool, typer.Option("--steer", help="Stop the running reply first.")] = False,
    detach: options.Detach = False,
    activity: options.Activity = None,
) -> None:
    """Send a message and stream the reply.

    It waits its turn behind a running one. Ctrl-C stops the reply.
    """
    body = message(hive, words or [], files or [], detach=detach)
    sent = post_message(hive, chat, body | {"steer": steer})
    if detach:
        word = "Queued." if sent["queued"] and not steer else "Sent."
        hive.out.data(sent, lambda _: hive.out.created(sent["turn"], word))
    else:
        show_reply(hive, sent, activity)
