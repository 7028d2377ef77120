"""Answering and stopping a running turn."""

from typing import Annotated, Any

import typer

from hive.errors import Conflict
from hive_cli.chat.wording import picked, request_text
from hive_cli.chat_options import Chat
from hive_cli.client import given, path
from hive_cli.declare import command, group
from hive_cli.invocation import Invocation

app = group()

Ids = Annotated[
    list[str] | None, typer.Option("--id", help="Only this request. Default: all that wait.")
]


@command(app)
def approve(hive: Invocation, chat: Chat, ids: Ids = None) -> None:
    """Allow what a chat is waiting on."""
    _answer(hive, chat, given(allow=True, ids=ids))


@command(app)
def deny(
    hive: Invocation,
    chat: Chat,
    message: Annotated[str | None, typer.Argument(help="Tell the model why.")] = None,
    ids: Ids = None,
) -> None:
    """Refuse what a chat is waiting on. The turn goes on."""
    _answer(hive, chat, given(allow=False, ids=ids, message=hive.text(message)))


@command(app)
def answer(
    hive: Invocation,
    chat: Chat,
    answers: Annotated[
        list[str], typer.Argument(help="One a question: options' numbers, or text.")
    ],
) -> None:
    """Answer the questions that a chat is waiting on."""
    waiting = hive.api.read(path("chats", chat), turns=1)["approvals"]
    asked = next((each for each in waiting if each["questions"]), None)
    if asked is None:
        raise Conflict("No question is waiting there.")
    if len(answers) != len(asked["questions"]):
        raise typer.BadParameter(f"Give one answer for each question:\n{request_text(asked)}")
    typed = [hive.text(each) for each in answers]
    _answer(
        hive,
        chat,
        {"allow": True, "ids": [asked["id"]], "answers": picked(asked["questions"], typed)},
    )


@command(app)
def stop(hive: Invocation, chat: Chat) -> None:
    """Stop the running reply."""
    reply = hive.api.post(path("chats", chat, "stop"))
    hive.out.reply(
        reply, lambda done: hive.out.line("Stopped." if done["stopped"] else "Nothing was running.")
    )


def _answer(hive: Invocation, chat: str, body: dict[str, Any]) -> None:
    word = "Allowed" if body["allow"] else "Denied"
    reply = hive.api.post(path("chats", chat, "approvals"), body)
    hive.out.reply(reply, lambda done: hive.out.line(f"{word} {', '.join(done['answered'])}."))
