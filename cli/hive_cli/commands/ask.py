from contextlib import suppress

import orjson

from hive.errors import HiveError, Refused
from hive_cli import chat_options as options
from hive_cli.agent_options import Mode, Model, Provider
from hive_cli.chat.sending import message, post_message, show_reply
from hive_cli.chat.wording import Json
from hive_cli.client import given, path
from hive_cli.commands.chat_settings import McpServers, mcp_choice
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation

app = group()


@command(app)
def ask(
    hive: Invocation,
    words: options.Words = None,
    latest: options.Continue = False,
    files: options.Files = None,
    title: options.Title = None,
    provider: Provider = None,
    model: Model = None,
    mode: Mode = None,
    mcp: McpServers = None,
    folder: options.Folder = None,
    project: options.Project = None,
    detach: options.Detach = False,
    activity: options.Activity = None,
) -> None:
    """Ask in a new chat and print the reply.

    For example: git diff | hive ask "review this" -
    """
    new = options.new_chat_body(
        title=title, provider=provider, model=model, mode=mode, folder=folder, project=project
    )
    if latest:
        options.refuse_for_existing(new | given(mcp=mcp))
    new |= mcp_choice(mcp)
    body = message(hive, words or [], files or [], detach=detach)
    sent = post_message(hive, options.LATEST, body) if latest else _in_new_chat(hive, new, body)
    if detach:
        hive.out.data(sent, lambda _: hive.out.created(sent["chat"], f"Sent to {sent['chat']}."))
    else:
        show_reply(hive, sent, activity)


def _in_new_chat(hive: Invocation, new: Json, body: Json) -> Json:
    chat = orjson.loads(hive.api.post("/chats", new | {"askForTitle": False}))["id"]
    try:
        return post_message(hive, chat, body)
    except Refused:
        with suppress(HiveError):  # A refused message leaves no empty chat behind.
            hive.api.delete(path("chats", chat))
        raise
