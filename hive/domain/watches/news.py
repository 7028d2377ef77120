"""What a watch has to tell, worked out from the board as it is now."""

from collections.abc import Iterator

from hive.domain.agents.model import Agent
from hive.domain.board.journal import Entry, entries_since
from hive.domain.board.model import TITLES, Card
from hive.domain.board.views import latest_comment
from hive.domain.watches.conditions import Condition
from hive.domain.watches.model import ALL_LANES, Watch
from hive.domain.wording import cut, first_line, numbers
from hive.domain.workspace import Workspace
from hive.times import MINUTE, span

_LONGEST_WAKE = 4000


def wake_text(workspace: Workspace, watch: Watch) -> str:
    parts = news(workspace, watch)
    ended = f"Your {watch.kind} watch has ended"
    if not (watch.wake_at and parts) and len(parts) == len(watch.notes):
        what = numbers(watch.cards) if watch.kind == "card" else "what you watch"
        quiet = f"No change on {what} in {span(watch.minutes * MINUTE)}"
        return f"[Hive] {'; '.join([quiet, *parts])}. {ended}: watch again, or tell the user."
    if len(told := "; ".join(parts)) > _LONGEST_WAKE:
        brief = "; ".join(cut(part, max(20, _LONGEST_WAKE // len(parts))) for part in parts)
        told = f"{brief} (details were left out)"
    if watch.kind == "card" and not watch.cards:
        return f"[Hive] {told}. {ended}: drop it from your list and carry on with your next card."
    return f"[Hive] {told}. {ended}: carry on, and watch again if there is more to wait for."


def news(workspace: Workspace, watch: Watch) -> list[str]:
    cards = (card_news(workspace, watch, number) for number in watch.cards)
    replies = reply_news(workspace, watch)
    return [*replies, *lane_news(workspace, watch), *filter(None, cards), *watch.notes]


def reply_news(workspace: Workspace, watch: Watch) -> list[str]:
    """What the user said to the agents that it concerns. Only the Assistant is told."""
    if watch.agent != workspace.assistance.agent:
        return []
    return [
        each.line
        for each in workspace.assistance.replies
        if each.revision > watch.since
        and (each.agent in watch.agents or set(each.cards) & set(watch.cards))
    ]


def card_news(workspace: Workspace, watch: Watch, number: int) -> str | None:
    card = workspace.board.cards.get(number)
    if card is None or not workspace.agents[watch.agent].sees(card.project):
        return f"#{number} is gone from your board"
    if card.archived:
        return f"#{number} was archived"
    entries = entries_for(watch, card)
    return card_line(card, entries) if entries else None


def entries_for(watch: Watch, card: Card) -> list[Entry]:
    """What others did to the card that the watch counts."""
    entries = entries_since(card, watch.since)
    if watch.fresh:
        # A move that the watcher has acted on since is not the next one.
        own = (e.revision for e in entries if e.actor == watch.agent and e.revision < watch.began)
        acted = max(own, default=0)
        entries = [each for each in entries if each.kind != "column" or each.revision > acted]
    condition = Condition((), watch.changes, watch.column, watch.fresh, watch.since)
    return [entry for entry in condition.counted(entries) if entry.actor != watch.agent]


def card_line(card: Card, entries: list[Entry]) -> str:
    line = f"#{card.number} is in {TITLES[card.column]}"
    if card.blocked:
        line += f" and blocked ({cut(card.blocked, 200)})"
    if any(entry.kind == "agent" for entry in entries):
        line += f", with {card.agent_name or 'no agent'}"
    if verdicts := [entry for entry in entries if entry.kind == "verdict"]:
        line += f": {verdicts[-1].by} {verdicts[-1].detail} it"
    if comment := latest_comment(card):
        line += f' (latest comment by {comment["by"]}: "{first_line(comment["text"], 120)}")'
    return line


def lane_news(workspace: Workspace, watch: Watch) -> Iterator[str]:
    if watch.kind != "lane":
        return
    watcher = workspace.agents[watch.agent]
    for lane in workspace.lanes.every():
        if watcher.sees(lane.project) and (ALL_LANES in watch.lanes or lane.id in watch.lanes):
            told = [
                each.text
                for each in lane.news
                if each.revision > watch.since
                and each.what in watch.events
                and each.actor != watch.agent
            ]
            if told:
                yield f"{lane.title}: {', then '.join(told)}"
    for agent in workspace.agents.values() if "waiting" in watch.events else ():
        session = agent.session
        newly_waiting = session and session.status == "waiting" and session.revision > watch.since
        if newly_waiting and agent is not watcher and watcher.sees(agent.project):
            yield _waiting(workspace, agent)


def _waiting(workspace: Workspace, agent: Agent) -> str:
    assert agent.session is not None
    own = [
        card.number for card in workspace.board.on("doing", agent.project) if card.agent == agent.id
    ]
    on = f" on {numbers(own)}" if own else ""
    return f"{workspace.signature(agent)} is waiting for the user{on}: {agent.session.message}"
