"""Waits in words, and waiting for longer than one call may."""

import time
from collections.abc import Callable
from typing import Annotated, Any

import orjson
import typer

from hive.domain.board.model import TITLES
from hive_cli.declare import TIMED_OUT
from hive_cli.invocation import Invocation
from hive_cli.output import note

Json = dict[str, Any]

Timeout = Annotated[
    float | None, typer.Option(min=0, metavar="SECONDS", help="Then exit 3. Default: no limit.")
]
Wake = Annotated[
    bool,
    typer.Option("--wake", help="As an agent: start a watch, and be woken through your inbox."),
]
Limit = Annotated[int | None, typer.Option(metavar="MINUTES", help="How long a watch lasts.")]
Cancel = Annotated[bool, typer.Option("--cancel", help="As an agent: end your watch.")]

_ONE_CALL_SECONDS = 240


def wait_for(
    hive: Invocation,
    timeout: float | None,
    ask: Callable[[float, Json | None], bytes],
    done: Callable[[Json], bool],
    words: Callable[[Json], str],
) -> None:
    """`ask` gets the seconds that its call may take, and the reply before it."""
    began, found = time.monotonic(), None
    while True:
        left = (
            _ONE_CALL_SECONDS if timeout is None else max(0, timeout - (time.monotonic() - began))
        )
        reply = ask(min(left, _ONE_CALL_SECONDS), found)
        found = orjson.loads(reply)
        if done(found):
            hive.out.reply(reply, lambda shown: hive.out.line(words(shown)))
            return
        if timeout is not None and time.monotonic() - began >= timeout:
            hive.out.reply(reply, lambda _: note(f"hive: still waiting after {timeout:g} s."))
            raise typer.Exit(TIMED_OUT)


def wait_words(reply: Json) -> str:
    """Any reply of the two wait routes."""
    if "done" in reply:
        return str(reply["done"])
    if "watching" in reply:
        replaced = f" It replaces: {reply['replaced']}." if "replaced" in reply else ""
        watching = f"{reply['watching']}, until {reply['limitAt']}."
        return f"{watching}{replaced} End your turn; Hive wakes you."
    if isinstance(already := reply.get("already"), list):
        return "\n".join(["No watch was started.", *already])
    if already:
        changes = map(_change_words, [already, *reply.get("also", [])])
        return "\n".join(["No watch was started, as it is so already:", *changes])
    if "agents" in reply:
        return "\n".join(map(_agent_words, reply["agents"])) or "No agent is working."
    return "\n".join(map(_change_words, reply.get("changes", []))) or "No change."


def inbox_words(reply: Json) -> str:
    if "acked" in reply:
        meanings = {"acked": "Acked", "unread": "Not read yet", "unknown": "Unknown"}
        return "\n".join(
            f"{word}: {', '.join(reply[key])}" for key, word in meanings.items() if reply[key]
        )
    parts = [
        f"{', '.join(item['ids'])} ({item['kind']}, from {item['from']}):\n{item['text']}"
        for item in reply["items"]
    ] or ["Nothing new."]
    if reply["unacked"]:
        parts.append(f"Read before, and not acked: {', '.join(reply['unacked'])}")
    if reply.get("more"):
        parts.append(f"{reply['more']} more are unread. Read the inbox again.")
    return "\n\n".join(parts)


def _change_words(change: Json) -> str:
    if change["column"] == "gone":
        return f"#{change['number']} " + ("was archived" if change.get("archived") else "is gone")
    what = f"{', '.join(change['changes'])}; by {change['by']}"
    line = f"#{change['number']} is in {TITLES[change['column']]} ({what})"
    comment = change["comment"]
    return (
        f"{line}. Latest comment, by {comment['by']}: {comment['firstLine']}" if comment else line
    )


def _agent_words(agent: Json) -> str:
    message = f": {agent['statusMessage']}" if agent["statusMessage"] else ""
    return f"{agent['agent']} ({agent['project']}) is {agent['status']}{message}"
