"""Handing one agent's work to another, or to itself in a new conversation."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated

from pydantic import Field

from hive.domain.agents.model import Agent
from hive.domain.agents.records import Handover, SessionRecord
from hive.domain.agents.sessions import end_session, start_session
from hive.domain.agents.status import TURN_OVER, status_message, status_of
from hive.domain.deliveries.events import DeliveryEnded
from hive.domain.deliveries.sending import deliver, require_inbox
from hive.domain.notes.handovers import handovers
from hive.domain.notifications import notify
from hive.domain.requests import Request
from hive.domain.state import State
from hive.domain.subjects import WorkspaceEvent
from hive.domain.transaction import Timer, Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict
from hive.log.events import Record, event

PATIENCE_MINUTES = 30


class HandOver(Request):
    giver: Annotated[str, Field(alias="from", min_length=1)]
    to: Annotated[str, Field(min_length=1)]
    handover: bool = True


@event("handover.requested")
class HandoverRequested(WorkspaceEvent):
    agent: str
    to: str
    delivery: str
    due: int

    def apply(self, workspace: Workspace, record: Record) -> None:
        giver = workspace.agents[self.agent]
        workspace.handovers[self.agent] = Handover(
            self.to,
            giver.project,
            _conversation(giver),
            self.delivery,
            workspace.revision,
            self.due,
        )


@event("handover.given")
class HandoverGiven(WorkspaceEvent):
    agent: str
    to: str
    note: str
    from_session: str | None
    to_session: str | None

    def apply(self, workspace: Workspace, record: Record) -> None:
        workspace.handovers.pop(self.agent, None)
        if self.to_session:
            kept = workspace.sessions.setdefault(self.to_session, SessionRecord())
            kept.handed_over_from = self.from_session


@event("handover.failed", text=("problem",))
class HandoverFailed(WorkspaceEvent):
    agent: str
    problem: str

    def apply(self, workspace: Workspace, record: Record) -> None:
        del workspace.handovers[self.agent]


def hand_over(
    tx: Transaction, workspace: Workspace, giver: Agent, taker: Agent, *, write: bool
) -> str:
    """Gives what happens next, in words. Without `write`, the latest note is passed on."""
    if giver.id in workspace.handovers:
        raise Conflict(f"{giver.name} is already handing its work over.")
    if problem := _cannot_take(giver, taker):
        raise Conflict(problem)
    require_inbox(tx.state, taker)
    if taker.session:
        _require_idle(workspace, taker)
    if not write:
        if not (notes := handovers(workspace, giver.project)):
            raise Conflict(f"{workspace.project_name(giver.project)} has no handover yet.")
        _give(tx, workspace, giver, taker, notes[0], _conversation(giver))
        return f"{taker.name} takes over from {notes[0]}."
    _require_idle(workspace, giver)
    require_inbox(tx.state, giver)
    reader = "you, in a new conversation," if taker is giver else taker.name
    asked = deliver(
        tx,
        workspace,
        giver,
        "handover",
        f"Write a handover with hive_create_handover, so that {reader} can carry on with your "
        "work. The handover skill says what to put in it. Then end your turn.",
    )
    due = tx.now + PATIENCE_MINUTES * 60_000
    tx.emit(workspace.id, HandoverRequested(giver.id, taker.id, asked.id, due))
    return f"{giver.name} is writing a handover. {taker.name} takes over once it exists."


def carry_on(tx: Transaction, record: Record) -> None:
    workspace = tx.state.workspaces[record.subject]
    for agent in list(workspace.handovers):
        if problem := _advance(tx, workspace, agent):
            _fail(workspace.id, agent, problem, tx)


def handover_timers(state: State, workspace: Workspace) -> Iterator[Timer]:
    late = f"It was not done within {PATIENCE_MINUTES} minutes."
    for agent, pending in workspace.handovers.items():
        yield Timer(pending.due, partial(_fail, workspace.id, agent, late))


def _advance(tx: Transaction, workspace: Workspace, agent: str) -> str | None:
    """Gives why it can't go on."""
    pending = workspace.handovers[agent]
    giver, taker = workspace.agents.get(agent), workspace.agents.get(pending.to)
    if giver is None or taker is None:
        return "One of its agents was removed."
    if giver.session is None or giver.session.began > pending.began:
        return f"{giver.name}'s session ended first."
    notes = handovers(workspace, pending.project)
    note = next((each for each in notes if workspace.notes[each].order > pending.began), None)
    status = giver.session.status
    if note is None:
        failed = status in ("error", "signin") and giver.session.revision > pending.began
        return f"{giver.name}'s turn failed before it wrote a handover." if failed else None
    if problem := _cannot_take(giver, taker):
        return problem
    # Stopping it now would cut off the very call that wrote the note.
    if taker is not giver or status not in ("working", "waiting"):
        _withdraw(tx, workspace, agent, "a handover exists")
        _give(tx, workspace, giver, taker, note, pending.conversation)
    return None


def _give(
    tx: Transaction, workspace: Workspace, giver: Agent, taker: Agent, note: str, source: str | None
) -> None:
    if taker is giver:
        end_session(tx, workspace, taker)
    if taker.session is None:
        start_session(tx, workspace, taker)
    whose = "your earlier conversation" if taker is giver else giver.name
    text = (
        f"Take over the work of {whose}. Read its handover, {note}, with hive_read_shared_note, "
        "and carry on from there. The pick-up skill has the steps."
    )
    deliver(tx, workspace, taker, "handover", text)
    tx.emit(workspace.id, HandoverGiven(giver.id, taker.id, note, source, _conversation(taker)))


def _fail(workspace_id: str, agent: str, problem: str, tx: Transaction) -> None:
    workspace = tx.state.workspaces[workspace_id]
    project = workspace.handovers[agent].project
    _withdraw(tx, workspace, agent, "the handover failed")
    tx.emit(workspace.id, HandoverFailed(agent, problem))
    title = f"A handover in {workspace.project_name(project)} failed"
    notify(tx, title, problem, "error", workspace=workspace.id, project=project, agent=agent)


def _withdraw(tx: Transaction, workspace: Workspace, agent: str, why: str) -> None:
    if (delivery := workspace.handovers[agent].delivery) in workspace.mail.unread:
        tx.emit(workspace.id, DeliveryEnded(agent, delivery, "cancelled", why))


def _cannot_take(giver: Agent, taker: Agent) -> str | None:
    if taker is giver and taker.external:
        return f"{taker.name} runs under `hive agents exec`, so Hive can't restart it."
    if taker.worktree and not taker.worktree.ready:
        return f"{taker.name}'s worktree is still being set up."
    return None


def _require_idle(workspace: Workspace, agent: Agent) -> None:
    if (status := status_of(workspace, agent)) not in TURN_OVER:
        why = status_message(workspace, agent) or status
        raise Conflict(f"{agent.name} must be running and idle for a handover ({why}).")


def _conversation(agent: Agent) -> str | None:
    return None if agent.last_external else agent.conversation
