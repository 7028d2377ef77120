"""Why nobody is getting on with a card."""

from collections.abc import Callable
from dataclasses import dataclass

from hive.domain.agents.status import status_of
from hive.domain.board.model import Card
from hive.domain.workspace import Workspace
from hive.times import MINUTE, millis

REVIEW_STALLS_AFTER = 15 * MINUTE


@dataclass(frozen=True, slots=True)
class Stall:
    due: int
    """When it counts as one, if nothing changes."""
    why: Callable[[int], str]


def stalled(workspace: Workspace, card: Card, now: int) -> str | None:
    stall = stall_of(workspace, card)
    return stall.why(now) if stall and stall.due <= now else None


def stall_of(workspace: Workspace, card: Card) -> Stall | None:
    if card.shelf not in ("doing", "review"):
        return None
    reason = None
    if card.column == "doing":
        reason = (
            _absent(workspace, card.agent, card.agent_name) if card.agent else "No agent has it."
        )
    if found := reason or _left_unwatched(workspace, card):
        return Stall(0, lambda now: found)
    if card.column == "doing" or card.blocked:
        return None
    return _no_verdict(workspace, card) if card.review else _not_started(workspace, card)


def review_stalled(workspace: Workspace, card: Card) -> str | None:
    return _absent(workspace, card.review.agent, card.review.name) if card.review else None


def _absent(workspace: Workspace, agent_id: str, name: str | None) -> str | None:
    agent = workspace.agents.get(agent_id)
    if agent is None:
        return f"{name} was removed."
    return None if agent.session else f"{agent.name} isn't running."


def _left_unwatched(workspace: Workspace, card: Card) -> str | None:
    lane = workspace.lanes.with_card(card.number, card.project)
    if lane is None or lane.driven or card.blocked:
        return None
    # Whoever's move it is comes first.
    for member in reversed(lane.members) if card.column == "review" else lane.members:
        agent = workspace.agents.get(member)
        if agent and status_of(workspace, agent) in ("finished", "error"):
            return f"{agent.name} isn't watching #{card.number}: its turn ended with no card watch."
    return None


def _not_started(workspace: Workspace, card: Card) -> Stall | None:
    watchers = [
        each.agent for each in workspace.watches.on_card(card.number) if each.agent != card.agent
    ]
    if card.returnable or not watchers:
        return None
    name, since = workspace.agents[watchers[0]].name, millis(card.entered_at)
    return Stall(
        since + REVIEW_STALLS_AFTER,
        lambda now: (
            f"{name} is watching #{card.number} but hasn't started reviewing it: "
            f"in Review for {(now - since) // MINUTE} min."
        ),
    )


def _no_verdict(workspace: Workspace, card: Card) -> Stall | None:
    assert card.review is not None
    reviewer, watch = (
        workspace.agents.get(card.review.agent),
        workspace.watches.by_agent.get(card.review.agent),
    )
    if not (
        reviewer and reviewer.session and watch and status_of(workspace, reviewer) == "watching"
    ):
        return None
    since = millis(max(card.review.since, reviewer.session.status_since, watch.began_at))
    return Stall(
        since + REVIEW_STALLS_AFTER,
        lambda now: (
            f"{reviewer.name} started reviewing #{card.number} but has given no verdict, "
            f"and has only been watching it for {(now - since) // MINUTE} min."
        ),
    )
