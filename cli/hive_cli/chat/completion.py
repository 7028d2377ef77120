"""Completing slash commands, Hive's and the provider's, and their arguments."""

from collections.abc import Iterable

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from hive_cli.chat.session import Session
from hive_cli.chat.slash import COMMANDS
from hive_cli.output import one_line


class SlashCompleter(Completer):
    def __init__(self, session: Session) -> None:
        self._session = session

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterable[Completion]:
        return completions(self._session, document.text_before_cursor)


def completions(session: Session, text: str) -> list[Completion]:
    if not text.startswith("/") or "\n" in text:
        return []
    name, space, argument = text.partition(" ")
    if not space:
        return _matching(text, _commands(session), " ")
    command = COMMANDS.get(name[1:].lower())
    if command and command.takes.strip("[]") in ("PATH", "FILE"):
        paths = PathCompleter(expanduser=True).get_completions(Document(argument), CompleteEvent())
        return [
            Completion(each.text + "/" * each.display_text.endswith("/"), 0, each.display)
            for each in paths
            if each.text or each.display_text.endswith("/")
        ]
    return _matching(argument, command.values(session), "") if command else []


def _commands(session: Session) -> dict[str, str]:
    own = {f"/{name}": each.help for name, each in COMMANDS.items() if each.fits(session)}
    reported = (session.config.get("capabilities") or {}).get("commands", [])
    return own | {
        ("//" if f"/{each['name']}" in own else "/") + each["name"]: each["description"]
        for each in reported
    }


def _matching(typed: str, offered: dict[str, str], ending: str) -> list[Completion]:
    return [
        Completion(name + ending, -len(typed), name, one_line(description[:200]))
        for name, description in offered.items()
        if name.isprintable() and name.lower().startswith(typed.lower())
    ]
