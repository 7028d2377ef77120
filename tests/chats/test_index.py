"""Whatever happens to the chats, the indexed list is what a scan of them would give."""

import secrets

from hypothesis import given
from hypothesis import strategies as st

from hive.domain.callers import USER
from hive.domain.conversations import chats, listing, titles, turns
from hive.domain.conversations.events import TurnEnded
from hive.domain.conversations.folders import use_folder
from hive.domain.conversations.model import Setup
from hive.domain.conversations.requests import ChatsQuery, GroupsQuery, NewChat
from hive.domain.digest import fingerprint
from hive.domain.rules import reactions
from hive.domain.state import State
from hive.domain.transaction import Transaction
from hive.log.erasure import blanked

PLACES = [
    ("/n", "notes"),
    ("/a", "named"),
    ("/B", "external"),
    ("/c", "named"),
    ("/g", "generated"),
]
ACTIONS = ["create", "create", "send", "finish", "read", "rename", "delete"]


def act(tx, action, number, live):
    chat = live[number % len(live)] if live else None
    if action == "create" or chat is None:
        folder = use_folder(tx, *PLACES[number % len(PLACES)])
        chats.create_chat(tx, tx.new_id("c"), NewChat(), Setup("script", None, None), folder)
    elif action == "send":
        turns.request_turn(tx, chat, f"message {number % 3}")
    elif action == "finish" and chat.running:
        tx.emit(chat.id, TurnEnded(chat.running.id, "completed"))
    elif action == "read":
        chats.mark_read(tx, chat, None)
    elif action == "rename":
        titles.rename(tx, chat, f"Message {number % 3}", "user")
    elif action == "delete":
        chats.delete_chat(tx, chat)


@given(st.lists(st.tuples(st.sampled_from(ACTIONS), st.integers(0, 50)), min_size=5, max_size=40))
def test_the_index_equals_a_scan_and_survives_erasure(steps):
    state, records, live = State(), [], []
    state.local.node = "n-1"
    for now, (action, number) in enumerate(steps):
        tx = Transaction(state, USER, now, lambda size: secrets.token_hex(size // 2), "n-1", "r-1")
        act(tx, action, number, live)
        tx.react(reactions)
        records += tx.records
        live = [each for each in state.conversations.values() if not each.deleted]

    page, total = listing.chat_page(state, ChatsQuery(), None)
    folders = {each.id: state.chats.folders[each.folder] for each in live}
    order = ["Notes", "a", "B", "c", "g"]
    newest_first = live[::-1]
    expected = sorted(newest_first, key=lambda each: order.index(folders[each.id].name))
    assert [each["id"] for each in page] == [each.id for each in expected] and total == len(live)
    summary = listing.grouped(state, GroupsQuery())
    assert summary["working"] == sum(each.busy for each in live)
    assert summary["unread"] == sum(each["unread"] for each in page)
    indexed = {(title, chat) for title, ids in state.chats.titled.items() for chat in ids}
    assert indexed == {(each.shown_title.casefold(), each.id) for each in live}

    erased = [blanked(x) if x.event.tag(x.subject) in state.local.erasing else x for x in records]
    again = State()
    again.local.node = "n-1"
    assert fingerprint(again.replay(erased)) == fingerprint(state)
