"""A fork is a new chat in the same folder, with its own copy of the turns up to some turn."""

from collections.abc import Sequence

from hive.domain.conversations.chat_events import ContextAttached, TurnCopied
from hive.domain.conversations.chats import open_chat
from hive.domain.conversations.events import ConversationCreated
from hive.domain.conversations.model import Conversation
from hive.domain.conversations.requests import LONGEST_TITLE
from hive.domain.conversations.transcript import UNFINISHED, Json
from hive.domain.transaction import Transaction
from hive.domain.wording import counted, cut
from hive.errors import Conflict, NotFound


def turns_up_to(turns: Sequence[Json], last: str | int | None) -> list[Json]:
    """`last` is a turn's id or number, 0 for none, or None for every finished turn."""
    if last is not None and (wanted := str(last).strip()) != "0":
        ends = [at for at, turn in enumerate(turns, 1) if wanted in (str(at), turn["id"])]
        if not ends:
            raise NotFound(f"There is no turn {last}: the chat has {counted(len(turns), 'turn')}.")
        if turns[ends[0] - 1]["outcome"] in UNFINISHED:
            raise Conflict(f"Turn {last} has not ended. Fork at an earlier one, or wait for it.")
        turns = turns[: ends[0]]
    elif last is not None:
        return []
    return [turn for turn in turns if turn["outcome"] not in UNFINISHED]


def fork(tx: Transaction, source: Conversation, turns: Sequence[Json], title: str | None) -> str:
    created = ConversationCreated(
        source.provider,
        source.model,
        source.mode,
        title or _unused_title(tx, source),
        source.folder,
        source.workspace,
        source.project,
        design=source.design,
        ask_for_title=source.ask_for_title,
        forked_from=source.id,
    )
    chat, parent = open_chat(tx, tx.new_id("c"), created, source.setup), None
    for clock, turn in enumerate(turns, 1):
        tx.emit(chat, TurnCopied(turn["id"], parent, clock, turn["items"]))
        parent = turn["id"]
    for each in source.attachments.values():
        tx.emit(chat, ContextAttached(each.id, each.node, each.path, each.kind))
    return chat


def _unused_title(tx: Transaction, source: Conversation) -> str | None:
    """Titles name chats on the command line, so each fork gets one of its own."""
    if source.title is None:
        return None
    number, ending = 1, " (fork)"
    while True:
        title = cut(source.title, LONGEST_TITLE - len(ending)) + ending
        if title.casefold() not in tx.state.chats.titled:
            return title
        number += 1
        ending = f" (fork {number})"
