"""File locks: an agent claims each file that it edits, until its turn ends."""

from collections.abc import Iterator
from functools import partial
from os.path import relpath

from hive.domain.agents.model import Agent
from hive.domain.agents.records import Clash
from hive.domain.agents.sessions import speaker
from hive.domain.agents.views import agent_folder
from hive.domain.settings.values import Settings
from hive.domain.state import State
from hive.domain.subjects import WorkspaceEvent
from hive.domain.transaction import Timer, Transaction
from hive.domain.workspace import Workspace
from hive.log.events import Record, event
from hive.times import millis

_HELD_MILLIS = 15 * 60_000


@event("session.file_claimed")
class FileClaimed(WorkspaceEvent):
    agent: str
    path: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        _held(workspace.agents[self.agent])[self.path] = millis(record.at) + _HELD_MILLIS


@event("session.files_released")
class FilesReleased(WorkspaceEvent):
    agent: str
    paths: list[str]

    def apply(self, workspace: Workspace, record: Record) -> None:
        for path in self.paths:
            _held(workspace.agents[self.agent]).pop(path, None)


def claim_file(conversation: str, path: str, tx: Transaction) -> Clash | None:
    """`path` is absolute, with its links resolved."""
    if (found := speaker(tx.state, tx.state.conversations[conversation])) is None:
        return None
    workspace, agent = found
    setting = "project.fileLocks" if agent.project else "agents.fileLocks"
    mode = Settings(tx.state, workspace, agent.project).text(setting)
    if mode == "off":
        return None
    holder = next((each for each in workspace.agents.values() if path in _held(each)), agent)
    if holder is agent:
        tx.emit(workspace.id, FileClaimed(agent.id, path))
        return None
    held = f"{workspace.signature(holder)} is editing {path}."
    if mode == "block":
        return Clash("block", f"{held} Work on something else, and try again after its turn.")
    return Clash("ask" if mode == "ask" else "warn", f"{held} Your edits may collide.")


def release_after_turn(tx: Transaction, record: Record) -> None:
    found = speaker(tx.state, tx.state.conversations[record.subject])
    if found and not vars(record.event)["removed"] and (held := _held(found[1])):
        tx.emit(found[0].id, FilesReleased(found[1].id, list(held)))


def lock_timers(state: State, workspace: Workspace) -> Iterator[Timer]:
    for agent in workspace.agents.values():
        if held := _held(agent):
            yield Timer(min(held.values()), partial(_expire, workspace.id, agent.id))


def locked_files(workspace: Workspace, agent: Agent) -> list[str]:
    return [relpath(path, agent_folder(workspace, agent)) for path in _held(agent)]


def _expire(workspace: str, agent: str, tx: Transaction) -> None:
    held = _held(tx.state.workspaces[workspace].agents[agent])
    tx.emit(workspace, FilesReleased(agent, [path for path, due in held.items() if due <= tx.now]))


def _held(agent: Agent) -> dict[str, int]:
    return agent.session.locks if agent.session else {}
