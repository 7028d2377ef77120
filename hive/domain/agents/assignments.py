"""Starting a card on an agent."""

from typing import Annotated

from pydantic import Field

from hive.domain.agents.model import Agent
from hive.domain.agents.roster import AgentSettings
from hive.domain.agents.sessions import start_session
from hive.domain.agents.status import TURN_OVER, status_message, status_of
from hive.domain.board import threads
from hive.domain.board.access import changeable_card
from hive.domain.board.editing import change_card
from hive.domain.board.model import TITLES, Card
from hive.domain.board.requests import BoardRequest, CardChange
from hive.domain.board.views import latest_comment
from hive.domain.callers import Caller
from hive.domain.conversations.turns import request_turn
from hive.domain.deliveries.sending import deliver
from hive.domain.settings.values import agents_have_tools
from hive.domain.transaction import Transaction
from hive.domain.wording import counted
from hive.domain.workspace import Workspace
from hive.errors import Conflict, Invalid


class StartCard(AgentSettings, BoardRequest):
    """The agent settings describe an agent to add for the card."""

    agent: str | None = None
    note: Annotated[str, Field(max_length=4000)] | None = None


def startable_card(workspace: Workspace, caller: Caller, number: int) -> tuple[Card, str]:
    """The card and its project."""
    card = changeable_card(workspace, caller, number)
    if card.project is None:
        raise Invalid(f"#{number} has no project. Give it one with `hive tasks edit --project`.")
    return card, card.project


def agent_for(
    workspace: Workspace, caller: Caller, card: Card, project: str, start: StartCard
) -> Agent | None:
    """None means a new agent. A user who names nobody gets the card's own, else a free one."""
    if start.agent:
        return workspace.agent(project, start.agent)
    if (
        caller.role != "user"
        or start.wanted
        or start.name
        or start.provider
        or start.model
        or start.mode
    ):
        return None
    if card.agent in workspace.agents:
        return workspace.agents[card.agent]
    agents = workspace.agents_of(project)
    free = (each for each in agents if _is_free(workspace, each))
    return next(free, agents[0] if agents else None)


def start_card(
    tx: Transaction, workspace: Workspace, card: Card, agent: Agent, note: str | None
) -> str | None:
    """Gives the turn that carries the card, if one does."""
    if not _is_free(workspace, agent):
        doing = status_message(workspace, agent) or status_of(workspace, agent)
        raise Conflict(f"{agent.name} is busy ({doing}), so it can't take #{card.number} now.")
    if agent.worktree and not agent.worktree.ready:
        raise Conflict(f"{agent.name}'s worktree is still being set up.")
    has_tools = agent.external or agents_have_tools(tx.state)
    prompt = briefing(workspace, card, note, has_tools)
    change = CardChange(column="doing", agent=agent.id)
    tx.emit(workspace.id, *change_card(workspace, tx.caller, card.number, change))
    return hand_over(tx, workspace, agent, prompt, card.number)


def begin_session(
    tx: Transaction, workspace: Workspace, agent: Agent, prompt: str | None, resume: bool | str
) -> None:
    start_session(tx, workspace, agent, resume)
    if prompt:
        hand_over(tx, workspace, agent, prompt, None)


def hand_over(
    tx: Transaction,
    workspace: Workspace,
    agent: Agent,
    text: str,
    card: int | None,
    *,
    resume: bool = False,
) -> str | None:
    """Give an agent work, starting it if need be. Gives the turn, or None for a delivery.

    The user's words, and Hive's on the user's behalf, go in as a prompt. Anyone else's, and
    all to a session that Hive does not run, go to the inbox.
    """
    if agent.session is None:
        start_session(tx, workspace, agent, resume and agent.conversation is not None)
    if agent.external or tx.caller.role not in ("user", "hive"):
        deliver(tx, workspace, agent, "task", text, card=card)
        return None
    return request_turn(tx, tx.state.conversations[agent.conversation or ""], text)


def briefing(workspace: Workspace, card: Card, note: str | None, has_tools: bool) -> str:
    parts = [f"Work on card #{card.number}: {card.title}", note]
    if card.column in ("review", "passed", "done"):
        parts.append(f"It is back from {TITLES[card.column]} for more work.")
        if comment := latest_comment(card):
            parts.append(f"Its latest comment, by {comment['by']}:\n{comment['text']}")
    parts += card_in_words(workspace, card, has_tools)
    if has_tools:
        parts.append(
            "When the work is finished, move the card to review with hive_update_task, with a "
            "comment saying what you did. The work-on-card skill has the details."
        )
    return "\n\n".join(filter(None, parts))


def card_in_words(workspace: Workspace, card: Card, has_tools: bool = True) -> list[str]:
    parts = [card.description]
    if card.decisions:
        parts.append("The user decided:\n" + "\n".join(f"- {each.text}" for each in card.decisions))
    cards = workspace.board.cards
    if needs := [cards[number] for number in card.blocked_by if number in cards]:
        lines = (_dependency(each, card.project) for each in needs)
        parts.append("It depends on:\n" + "\n".join(lines))
    if has_tools and (comments := threads.count(card.comments)):
        parts.append(f"Read its {counted(comments, 'comment')} with hive_read_task.")
    return parts


def _dependency(card: Card, project: str | None) -> str:
    if card.project != project:
        return f"- #{card.number}, outside this project"
    return f"- #{card.number} {card.title} ({TITLES[card.column]})"


def _is_free(workspace: Workspace, agent: Agent) -> bool:
    return status_of(workspace, agent) in (*TURN_OVER, "starting", "stopped")
