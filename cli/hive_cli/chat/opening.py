"""Opening a conversation. The libraries that draw it load only when there is a terminal."""

import os

import orjson

from hive.errors import Failure, Invalid
from hive_cli.chat.wording import Json
from hive_cli.client import path
from hive_cli.invocation import Invocation
from hive_cli.turn_view import TurnPrinter, look_for


def open_conversation(
    hive: Invocation,
    conversation: str,
    name: str | None = None,
    *,
    activity: bool | None = None,
    back: str | None = None,
) -> None:
    """`name` is the agent's, if it is an agent's conversation. With no terminal, follow it."""
    if not hive.interactive or hive.out.machine:
        TurnPrinter(hive, conversation, activity).follow_all()
        return
    _claim_terminal(hive)
    _run(
        hive,
        hive.api.read(path("chats", conversation), turns=1),
        name,
        activity,
        new=False,
        back=back,
    )


def open_new_chat(hive: Invocation, body: Json, *, activity: bool | None = None) -> None:
    _claim_terminal(hive)
    _run(hive, orjson.loads(hive.api.post("/chats", body)), None, activity, new=True)


def _claim_terminal(hive: Invocation) -> None:
    hive.process.require_own()
    if os.environ.get("TERM") == "dumb":
        raise Invalid("This terminal can't move its cursor (TERM=dumb). Use `hive chat send`.")


def _run(
    hive: Invocation,
    chat: Json,
    agent: str | None,
    activity: bool | None,
    *,
    new: bool,
    back: str | None = None,
) -> None:
    from hive_cli.chat.rows import printed
    from hive_cli.chat.screen import Screen
    from hive_cli.chat.session import Session

    session = Session(hive.api, look_for(hive, activity), chat, agent)
    session.created += [chat["id"]] * new
    try:
        Screen(session, hive.out.coloured).run()
    except EOFError:  # The terminal was closed.
        return
    finally:
        rows = session.close()
    hive.out.raw(printed(rows, hive.out.coloured).encode(errors="replace"))
    if session.failure:
        raise Failure(session.failure)
    if (last := session.chat["id"]) not in session.discarded:
        back = back or (f"hive agents attach {agent}" if agent else f"hive chat {last}")
        going = "The reply goes on. " if session.busy else ""
        hive.out.line(f"\n{going}Come back with `{back}`.", "dim")
