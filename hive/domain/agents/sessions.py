"""Starting and ending an agent's session, and the status that follows its conversation."""

from hive.domain.agents.events import SessionEnded, SessionStarted, StatusChanged
from hive.domain.agents.model import Agent, SessionStatus
from hive.domain.board import reviews
from hive.domain.callers import Caller
from hive.domain.conversations.events import (
    ConversationConfigured,
    ConversationCreated,
    TurnEnded,
)
from hive.domain.conversations.model import Conversation
from hive.domain.conversations.turns import abandon_turns
from hive.domain.deliveries.doorbells import doubt_offers
from hive.domain.merge_slots.decisions import leave_all
from hive.domain.projects.decisions import set_active
from hive.domain.state import State
from hive.domain.transaction import Transaction
from hive.domain.wording import first_line
from hive.domain.workspace import Workspace
from hive.errors import Conflict
from hive.log.events import Record


def start_session(
    tx: Transaction, workspace: Workspace, agent: Agent, resume: bool | str = False
) -> Conversation:
    """Run the agent in a new conversation, its latest, or the one named."""
    _require_stopped(agent)
    if resume:
        conversation = tx.state.conversations.get(
            (agent.conversation or "") if resume is True else resume
        )
        if conversation is None or conversation.agent != agent.id:
            raise Conflict(f"{agent.name} has no such conversation to resume.")
        wanted = (agent.provider, agent.model, agent.mode)
        if wanted != (conversation.provider, conversation.model, conversation.mode):
            tx.emit(conversation.id, ConversationConfigured(*wanted, None, conversation.clock + 1))
    else:
        created = ConversationCreated(
            agent.provider,
            agent.model,
            agent.mode,
            workspace=workspace.id,
            project=agent.project or None,
            agent=agent.id,
        )
        tx.emit(subject := tx.new_id("c"), created)
        conversation = tx.state.conversations[subject]
    _start(tx, workspace, agent, conversation.id)
    return conversation


def start_external_session(tx: Transaction, workspace: Workspace, agent: Agent) -> str:
    """Begin a session that the caller runs itself. Gives the run's id."""
    _require_stopped(agent)
    return _start(tx, workspace, agent, None)


def end_session(
    tx: Transaction,
    workspace: Workspace,
    agent: Agent,
    exit_code: int | None = None,
    problem: str | None = None,
) -> bool:
    """Gives whether it was running."""
    session = agent.session
    if session is None:
        return False
    stop_reviews(tx, workspace, agent, "its session ended")
    doubt_offers(tx, workspace, agent, "its launch ended")
    leave_all(tx, workspace, agent.id)
    if session.conversation:
        conversation = tx.state.conversations[session.conversation]
        abandon_turns(tx, conversation, "failed" if problem else "stopped", problem)
    tx.emit(
        workspace.id, SessionEnded(agent.id, session.run, session.conversation, exit_code, problem)
    )
    return True


def stop_reviews(tx: Transaction, workspace: Workspace, agent: Agent, why: str) -> None:
    for card in list(workspace.board.on("review", agent.project)):
        if card.review and card.review.agent == agent.id:
            tx.emit(workspace.id, *reviews.stopped(card, why))


def running(
    state: State, workspace_id: str, agent_id: str, run: str
) -> tuple[Workspace, Agent] | None:
    """The agent, while that launch of it lasts."""
    workspace = state.workspaces.get(workspace_id)
    agent = workspace.agents.get(agent_id) if workspace else None
    if workspace and agent and agent.session and agent.session.run == run:
        return (workspace, agent) if state.hosts(workspace) else None
    return None


def speaker(state: State, conversation: Conversation) -> tuple[Workspace, Agent] | None:
    """The agent whose running session this conversation is."""
    workspace = state.workspaces.get(conversation.workspace or "")
    agent = workspace.agents.get(conversation.agent or "") if workspace else None
    if workspace and agent and agent.session and agent.session.conversation == conversation.id:
        return (workspace, agent) if state.hosts(workspace) else None
    return None


def caller_for(workspace: Workspace, agent: Agent) -> Caller:
    run = agent.session.run if agent.session else None
    if agent.is_assistant:
        return Caller("assistant", agent.name, agent.id, workspace.id, run=run)
    return Caller("agent", workspace.signature(agent), agent.id, workspace.id, agent.project, run)


def set_status(
    tx: Transaction,
    workspace: Workspace,
    agent: Agent,
    status: SessionStatus,
    message: str | None = None,
) -> None:
    if agent.session and (agent.session.status, agent.session.message) != (status, message):
        tx.emit(workspace.id, StatusChanged(agent.id, status, message))


def follow_conversation(tx: Transaction, record: Record) -> None:
    conversation = tx.state.conversations[record.subject]
    if (found := speaker(tx.state, conversation)) is None:
        return
    workspace, agent = found
    event = record.event
    if approval := next(iter(conversation.approvals.values()), None):
        asks = (
            "has a question" if approval.questions else f"needs permission to use {approval.tool}"
        )
        set_status(tx, workspace, agent, "waiting", f"{agent.name} {asks}")
    elif conversation.busy:
        set_status(tx, workspace, agent, "working")
    elif isinstance(event, TurnEnded):
        outcomes: dict[str, SessionStatus] = {"failed": "error", "signin": "signin"}
        status = outcomes.get(event.outcome, "finished")
        set_status(tx, workspace, agent, status, event.error and first_line(event.error, 300))


def _start(tx: Transaction, workspace: Workspace, agent: Agent, conversation: str | None) -> str:
    if agent.last_external or conversation is None:
        resumed = agent.last_external in (None, conversation is None)
    else:
        resumed = agent.conversation in (None, conversation)
    if not agent.is_assistant:
        set_active(tx, workspace, workspace.projects[agent.project], True)
    tx.emit(
        workspace.id, started := SessionStarted(agent.id, tx.new_id("r"), conversation, resumed)
    )
    return started.run


def _require_stopped(agent: Agent) -> None:
    if agent.session:
        raise Conflict(f"{agent.name} is already running.")
    if agent.worktree and not agent.worktree.ready:
        raise Conflict(f"{agent.name}'s worktree is still being set up.")
