"""Hive's own slash commands. Any other text, also with a slash, goes to the provider."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import orjson
from rich.text import Text

from hive.domain.wording import first_line
from hive.errors import HiveError, Invalid
from hive_cli.agent_options import model_for
from hive_cli.chat.clipboard import copy_request
from hive_cli.chat.rows import behind, safe
from hive_cli.chat.session import Session
from hive_cli.chat.timeline import transcript_rows
from hive_cli.chat.transcripts import as_markdown, last_code, last_reply
from hive_cli.chat.wording import Json
from hive_cli.client import given, path
from hive_cli.output import Output

Run = Callable[[Session, str], None]
Values = Callable[[Session], dict[str, str]]

KEYS = {
    "Enter": "Send, or queue behind the running reply",
    "Alt-Enter, Ctrl-J": "New line (so does a backslash before Enter)",
    "Ctrl-S": "Steer: stop the reply and send this now",
    "Ctrl-C": "Stop the reply, or clear the message",
    "Ctrl-D": "Leave. A running reply goes on",
    "Ctrl-O": "Show or hide reasoning and tool calls",
    "Ctrl-G": "Write the message in your editor",
    "↑, Ctrl-R": "Recall or search earlier messages",
}


@dataclass(frozen=True)
class Command:
    run: Run
    takes: str
    help: str
    values: Values
    chats_only: bool

    def fits(self, session: Session) -> bool:
        return not (self.chats_only and session.agent)


COMMANDS: dict[str, Command] = {}


def slash(
    usage: str, help: str, values: Values = lambda _: {}, *, chats_only: bool = False
) -> Callable[[Run], Run]:
    def register(run: Run) -> Run:
        name, _, takes = usage.partition(" ")
        COMMANDS[name] = Command(run, takes, help, values, chats_only)
        return run

    return register


def submit(session: Session, text: str) -> None:
    """Two slashes send a command to the provider even if Hive has one of that name."""
    name, *rest = text.split(maxsplit=1) or [""]
    argument, command = "".join(rest), COMMANDS.get(name.lstrip("/").lower())
    if not (name.startswith("/") and command and command.fits(session)):
        session.send(text)
    elif name.startswith("//"):
        session.send(text.replace("//", "/", 1))
    else:
        try:
            if (argument and not command.takes) or (not argument and command.takes[:1].isalpha()):
                raise Invalid(f"Usage: {name} {command.takes}")
            command.run(session, argument)
        except HiveError as error:
            session.tell(str(error), "red")
            session.restore(text)


@slash("help", "List the keys and commands")
def _help(session: Session, _: str) -> None:
    usages = {f"/{n} {c.takes}": c.help for n, c in COMMANDS.items() if c.fits(session)}
    usages["/NAME, //NAME"] = "The provider's own command"
    for table in (KEYS, usages):
        session.print([Text()])
        for name, meaning in table.items():
            first, rest = Text(name.ljust(20), "cyan"), Text(" " * 20)
            session.print(behind(first, rest, safe(meaning), session.look.width))


@slash("activity", "Show or hide reasoning and tool calls")
def _activity(session: Session, _: str) -> None:
    session.look.activity = shown = not session.look.activity
    session.tell("Showing activity." if shown else "Hiding activity.")
    if shown:
        session.print(session.timeline.latest_activity())


@slash("history [N]", "Print the transcript, or its last N turns")
def _history(session: Session, count: str) -> None:
    session.do(
        lambda: session.api.read(session.route(), turns=count or None),
        lambda chat: session.print(transcript_rows(chat["turns"], session.look)),
    )


@slash("copy [code]", "Copy the last reply, or code block", lambda _: {"code": "The last block"})
def _copy(session: Session, what: str) -> None:
    if what.lower() not in ("", "code"):
        raise Invalid("Usage: /copy [code]")

    def copy(text: str) -> None:
        Output().raw(copy_request(text))
        session.tell(f"Sent {len(text):,} characters to the terminal's clipboard.")

    find = last_code if what else last_reply
    session.do(partial(find, session.api, session.chat["id"]), copy)


@slash("file PATH", "Send a file with the next message", chats_only=True)
def _file(session: Session, name: str) -> None:
    if not os.path.isfile(file := _path(name)):
        raise Invalid(f"{file} is not a file.")
    session.files.append(Path(file))


@slash("unfile [NAME]", "Drop a file, or all, from the next message", chats_only=True)
def _unfile(session: Session, name: str) -> None:
    session.files = [each for each in session.files if name not in ("", each.name)]


@slash("steer TEXT", "Stop the reply and send this now")
def _steer(session: Session, text: str) -> None:
    session.send(text, steer=True)


@slash("unqueue [N]", "Remove a queued message; by default the last")
def _unqueue(session: Session, place: str) -> None:
    queued = {str(n): each for n, each in enumerate(session.timeline.queued.values(), 1)}
    if (prompt := queued.get(place or str(len(queued)))) is None:
        raise Invalid(f"There is no queued message {place}".rstrip() + ".")
    session.do(
        lambda: session.api.delete(session.route("turns", prompt["turn"])),
        lambda _: session.tell(f"Removed from the queue: {first_line(prompt['text'], 60)}"),
    )


def _configure(field: str, session: Session, value: str) -> None:
    def show(config: Json) -> None:
        session.configured(config)
        waits = ", from the next turn" if config["pending"] else ""
        offered = "" if value else ", ".join(_offered(field, session))
        now = f"{field.title()}: {config[field] or 'the default'}{waits}."
        session.tell(f"{now} Choices: {offered}." if offered else now)
        session.refresh()

    def request() -> bytes:
        if not value:
            return session.api.get(session.route("config"))
        chosen = model_for(value) if field == "model" else value
        return session.api.patch(session.route("config"), {field: chosen})

    session.do(request, lambda reply: show(orjson.loads(reply)))


def _offered(field: str, session: Session) -> dict[str, str]:
    choices = session.config.get(f"{field}s", [])
    return {each.get("value") or each["name"]: each["description"] for each in choices}


for _field, _what in {"model": "model", "mode": "permission mode", "provider": "provider"}.items():
    slash(
        f"{_field} [NAME]",
        f"Show or change the {_what}",
        partial(_offered, _field),
        chats_only=True,
    )(partial(_configure, _field))


@slash("export FILE", "Save the transcript as Markdown, in a new file")
def _export(session: Session, name: str) -> None:
    def export() -> None:
        markdown = as_markdown(session.api.read(session.route()), session.look.activity)
        with open(_path(name), "x", encoding="utf-8") as file:
            file.write(markdown)

    session.do(export, lambda _: session.tell(f"Wrote {_path(name)}."))


@slash("rename TITLE", "Change the chat's title", chats_only=True)
def _rename(session: Session, title: str) -> None:
    rename = partial(session.api.post, session.route("title"), {"title": title})
    session.do(rename, lambda _: session.tell(f"Renamed to {title}."))


@slash(
    "attach [--node N] [PATH]", "Link a file or folder as context for every turn", chats_only=True
)
def _attach(session: Session, name: str) -> None:
    route = session.route("attachments")
    match name.split(maxsplit=2):
        case ["--node", node, there]:
            body = {"paths": [there], "node": node}
        case ["--node", *_]:
            raise Invalid("Give a node and a path on it: /attach --node desktop ~/notes.md")
        case _:
            body = {"paths": [os.path.realpath(_path(name))]}
    link = partial(session.api.post, route, body)
    session.do(link if name else partial(session.api.get, route), partial(_attached, session))


@slash("detach PATH", "Unlink context", chats_only=True)
def _detach(session: Session, name: str) -> None:
    meant = os.path.realpath(file) if os.path.exists(file := _path(name)) else name
    unlink = partial(session.api.delete, session.route("attachments"), name=meant)
    session.do(unlink, partial(_attached, session))


def _attached(session: Session, reply: bytes) -> None:
    lines = (f"Attached: {each['path'] or each['label']}" for each in orjson.loads(reply))
    session.tell("\n".join(lines) or "Nothing is attached.")


@slash("fork [TURN]", "Go on in a copy of this chat, up to that turn", chats_only=True)
def _fork(session: Session, turn: str) -> None:
    fork = partial(session.api.post, session.route("fork"), given(turn=turn or None))
    session.switch(fork)


@slash("open CHAT", "Go to another chat", chats_only=True)
def _open(session: Session, name: str) -> None:
    session.switch(partial(session.api.get, path("chats", name), turns=1))


@slash("new", "Start a new chat with the same folder and model", chats_only=True)
def _new(session: Session, _: str) -> None:
    chat = session.chat
    body = {name: chat[name] for name in ("provider", "model", "mode")}
    body["mcpServers"] = session.config.get("mcpServers")
    if chat["folderKind"] != "generated":
        body |= {"notes": True} if chat["folderKind"] == "notes" else {"folder": chat["folder"]}
    session.switch(partial(session.api.post, "/chats", body))
    session.created.append(session.chat["id"])


@slash("exit", "The same as /quit")
@slash("quit", "Leave. A running reply goes on")
def _quit(session: Session, _: str) -> None:
    session.leaving = True


def _path(typed: str) -> str:
    """A file dropped on a terminal arrives quoted, or with its spaces escaped."""
    names = (typed, typed.strip("'\""), typed.replace("\\ ", " "))
    paths = [os.path.abspath(os.path.expanduser(each)) for each in names]
    return next(filter(os.path.exists, paths), paths[1])
