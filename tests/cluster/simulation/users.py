"""What people do on a node. Each function is one command, decided by the real rules."""

from hive.domain.agents.roster import AgentSettings, add_agent
from hive.domain.agents.sessions import end_session, start_session
from hive.domain.board.operations import Operation, perform
from hive.domain.board.requests import Batch, CardChange, CardList, NewCard
from hive.domain.cluster.membership import announce
from hive.domain.cluster.requests import make_request
from hive.domain.conversations import chats, folders, titles, turns
from hive.domain.conversations.configuration import configure
from hive.domain.conversations.events import TurnEnded, TurnSaid
from hive.domain.conversations.model import Setup
from hive.domain.conversations.requests import NewChat
from hive.domain.manifests.changes import record_edits
from hive.domain.manifests.layout import layout
from hive.domain.manifests.model import Content

PRIVATE = "/only-on/"
"""Begins the paths that only local events hold."""


def secret_of(subject):
    """Every text in a chat, and every path in a folder, has this in it."""
    return f"secret-of-{subject}"


def deleted(state):
    return {e.id for e in state.conversations.values() if e.deleted} | state.chats.deleted_folders


def the_workspace(state):
    [only] = state.workspaces.values()
    return only


def change_cards(chance, tx):
    workspace = the_workspace(tx.state)
    operation = _operation(chance, tx.new_id("text"), list(workspace.board.cards))
    if tx.state.hosts(workspace):
        perform(tx, workspace, operation)
    else:
        make_request(tx, workspace, operation, queued=chance.random() < 0.7)


def _operation(chance, text, numbers):
    if not numbers or chance.random() < 0.3:
        return Operation("create", NewCard(title=text, links=numbers[-1:]))
    one, other = chance.choice(numbers[-3:]), chance.choice(numbers)
    column = chance.choice(("todo", "doing", "review", "done"))
    match chance.choice(["comment"] * 4 + ["change"] * 3 + ["batch", "shelve"]):
        case "comment":
            return Operation("change", CardChange(comment=text), one)
        case "change":
            changes = {"column": column, "title": text, "blocked_by": [other], "labels": [text]}
            picked = chance.sample(list(changes.items()), 2)
            return Operation("change", CardChange(**dict(picked)), one)
        case "batch":
            return Operation("batch", Batch(numbers=sorted({one, other}), column=column))
    return Operation(chance.choice(("archive", "restore", "delete")), CardList(numbers=[one]))


def run_agent(chance, tx):
    workspace = the_workspace(tx.state)
    if not workspace.agents:
        add_agent(
            tx, workspace, next(iter(workspace.projects)), AgentSettings(name="Ann"), "script"
        )
    agent = next(iter(workspace.agents.values()))
    if chance.random() < 0.5 or not end_session(tx, workspace, agent):
        turns.request_turn(tx, start_session(tx, workspace, agent), "Begin")


def rename_node(chance, tx):
    announce(tx, tx.new_id("name"), [])


def use_chat(chance, tx):
    known = _chats(tx)
    if not known or chance.random() < 0.12:
        path = f"{PRIVATE}{tx.node}/{chance.randrange(2)}"
        folder, chat = folders.use_folder(tx, path, "named"), tx.new_id("c")
        new = NewChat(title=chance.choice((None, secret_of(chat))))
        chats.create_chat(tx, chat, new, Setup("script", None, None), folder)
        return
    chat = chance.choice(known[-3:])
    text = f"{secret_of(chat.id)} {chance.randrange(100)}"
    match chance.choice(["send"] * 3 + ["answer"] * 4 + ["rename", "configure", "cancel"]):
        case "answer" if turn := chat.running:
            tx.emit(chat.id, TurnSaid(turn.id, text))
            if chance.random() < 0.7:
                tx.emit(chat.id, TurnEnded(turn.id, "completed"))
        case "rename":
            titles.rename(tx, chat, text, "user")
        case "configure":
            configure(tx, chat, Setup("script", tx.new_id("model"), None), remember=True)
        case "cancel":
            turns.cancel_turn(tx, chat, chat.queue[-1].id if chat.queue else None)
        case _:
            turns.request_turn(tx, chat, text, steer=chance.random() < 0.2)


def edit_files(chance, tx):
    if tx.state.manifests:
        folder = chance.choice(list(tx.state.manifests)[:2])
        base = layout(tx.state.manifests[folder].versions)
        path = secret_of(folder) + chance.choice(("", "/a", "/b"))
        content = chance.choice((None, Content(f"{chance.randrange(4):064}")))
        record_edits(tx, folder, base, {path: content})


def delete(tx, subject):
    """A chat, or a folder with its chats."""
    for chat in _chats(tx):
        if subject in (chat.id, chat.folder):
            chats.delete_chat(tx, chat)
    folders.forget_folder(tx, subject)


def delete_chat(chance, tx):
    if known := _chats(tx):
        chat = chance.choice(known)
        delete(tx, chat.folder if chance.random() < 0.3 else chat.id)


def _chats(tx):
    return [each for each in tx.state.conversations.values() if each.folder]
