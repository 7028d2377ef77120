"""Opening a conversation. The libraries that draw it load only when there is a terminal."""

import os
from typing import TYPE_CHECKING

from hive.errors import Failure, Invalid
from hive_cli.chat.wording import Json
from hive_cli.client import path
from hive_cli.invocation import Invocation
from hive_cli.turn_view import TurnPrinter, look_for

if TYPE_CHECKING:
    from hive_cli.chat.session import Session


def open_conversation(
    hive: Invocation, conversation: str, name: str | None = None, *, activity: bool | None = None
) -> None:
    """`name` is the agent's, if it is an agent's conversation. With no terminal, follow it."""
    if not hive.interactive or hive.out.machine:
        TurnPrinter(hive, conversation, activity).follow_all()
        return
    hive.process.require_own()
    chat = hive.api.read(path("chats", conversation), turns=1)
    session = _session(hive, name, activity)
    session.open(chat)
    _run(hive, session)


def open_new_chat(hive: Invocation, body: Json, *, activity: bool | None = None) -> None:
    hive.process.require_own()
    session = _session(hive, None, activity)
    session.start_new(body)
    _run(hive, session)


def _session(hive: Invocation, agent: str | None, activity: bool | None) -> "Session":
    from hive_cli.chat.session import Session

    if os.environ.get("TERM") == "dumb":
        raise Invalid("This terminal can't move its cursor (TERM=dumb). Use `hive chat send`.")
    return Session(hive.api, look_for(hive, activity), agent)


def _run(hive: Invocation, session: "Session") -> None:
    from hive_cli.chat.rows import printed
    from hive_cli.chat.screen import Screen

    try:
        Screen(session, hive.out.coloured).run()
    except EOFError:  # The terminal was closed.
        session.close()
        return
    hive.out.raw(printed(session.close(), hive.out.coloured).encode(errors="replace"))
    if session.failure:
        raise Failure(session.failure)
    if chat := session.chat:
        back = f"hive agents attach {session.agent}" if session.agent else f"hive chat {chat['id']}"
        going = "The reply goes on. " if session.busy else ""
        hive.out.line(f"\n{going}Come back with `{back}`.", "dim")
