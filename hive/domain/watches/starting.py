"""Starting and cancelling an agent's watch."""

from dataclasses import replace
from typing import Any

from hive.domain.agents.model import Agent
from hive.domain.agents.status import is_working
from hive.domain.board.access import find_card, visible_card
from hive.domain.board.model import TITLES
from hive.domain.deliveries.sending import require_inbox
from hive.domain.lanes.decisions import visible_lane
from hive.domain.transaction import Transaction
from hive.domain.watches.conditions import changes_for, condition_of
from hive.domain.watches.events import CaughtUp, WatchStarted
from hive.domain.watches.model import ALL_LANES, WatchKind
from hive.domain.watches.news import news
from hive.domain.watches.reactions import agent_line
from hive.domain.watches.requests import MOST_AGENTS, AgentWait, CardWait
from hive.domain.watches.wakes import drop_watch, finish_watch, trigger
from hive.domain.wording import numbers
from hive.domain.workspace import Workspace
from hive.errors import Conflict, Invalid
from hive.times import iso

Json = dict[str, Any]

MOST_WATCHES = 500
_USUAL_LANE_EVENTS = ["failed", "blocked", "stalled", "merge-due", "ended", "abandoned", "waiting"]


def cancel_watch(tx: Transaction, workspace: Workspace) -> Json:
    watch = drop_watch(tx, workspace, _watcher(tx, workspace).id, "it was cancelled")
    return {"done": f"Cancelled your {watch.kind} watch." if watch else "You had no card watch."}


def watch_cards(tx: Transaction, workspace: Workspace, wait: CardWait) -> Json:
    watcher = _watcher(tx, workspace)
    if wait.lanes:
        return _watch_lanes(tx, workspace, watcher, wait)
    condition = condition_of(workspace, tx.caller, wait)
    if met := changes_for(workspace, tx.caller, replace(condition, since=workspace.revision)):
        since = workspace.watches.told.get(watcher.id, workspace.revision)
        changed = changes_for(workspace, tx.caller, replace(condition, since=since))
        _end_previous(tx, workspace, watcher)
        tx.emit(workspace.id, CaughtUp(watcher.id, True))
        others = [each for each in changed if each["number"] != met[0]["number"]]
        return {"already": met[0]} | ({"also": others} if others else {})
    label = f"Waiting for {numbers(condition.cards)}"
    label += f" → {TITLES[wait.column]}" if wait.column else " to change"
    return _start(
        tx,
        workspace,
        watcher,
        "card",
        label,
        wait.limit_minutes,
        since=condition.since if wait.since and isinstance(condition.since, int) else None,
        cards=list(condition.cards),
        changes=list(condition.changes),
        column=wait.column,
        fresh=wait.fresh,
    )


def watch_agents(
    tx: Transaction, workspace: Workspace, wait: AgentWait, named: list[Agent] | None
) -> Json:
    watcher = _watcher(tx, workspace)
    if named and watcher in named:
        raise Invalid("An agent can't watch itself.")
    candidates = named or [
        each for each in workspace.agents.values() if each is not watcher and not each.is_assistant
    ]
    working = [each for each in candidates if is_working(workspace, each, wait.ignore_background)]
    if not working or (named and len(working) < len(named)):
        idle = (each for each in named or () if each not in working)
        lines = [agent_line(tx.state, workspace, each, watcher, "is idle") for each in idle]
        return {"already": lines or ["No agent is working"]}
    if len(working) > MOST_AGENTS:
        raise Invalid(f"{len(working)} agents are working. Name at most {MOST_AGENTS} to watch.")
    label = f"Waiting for {', '.join(each.name for each in working)} to finish"
    watched: Json = {
        "agents": [each.id for each in working],
        "ignore_background": wait.ignore_background,
    }
    return _start(tx, workspace, watcher, "agent", label, wait.limit_minutes, **watched)


def _watch_lanes(tx: Transaction, workspace: Workspace, watcher: Agent, wait: CardWait) -> Json:
    if wait.column or wait.fresh:
        raise Invalid("A lane watch takes no column or fresh.")
    if ALL_LANES in (wait.lanes or ()):
        lanes, label = [ALL_LANES], "Waiting on all running lanes"
    else:
        lanes = list(
            dict.fromkeys(visible_lane(workspace, tx.caller, each).id for each in wait.lanes or ())
        )
        label = f"Waiting on {', '.join(lanes)}"
    before = workspace.watches.lane_cards.get(watcher.id, [])
    if wait.cards is None:
        still = (find_card(workspace, tx.caller, number) for number in before)
        cards = [card.number for card in still if card and card.shelf not in ("done", "archive")]
        outcome = {"kept": cards, "dropped": [each for each in before if each not in cards]}
    else:
        cards = [visible_card(workspace, tx.caller, number).number for number in wait.cards]
        outcome = {
            "replaced" if cards else "dropped": [each for each in before if each not in cards]
        }
    events = list(dict.fromkeys(wait.events or _USUAL_LANE_EVENTS))
    changes = [*(wait.changes or ("comment", "column", "verdict")), "blocked"]
    label += f" and {numbers(cards)}" if cards else ""
    watched: Json = {"lanes": lanes, "events": events, "cards": cards, "changes": changes}
    reply = _start(tx, workspace, watcher, "lane", label, wait.limit_minutes, **watched)
    if cards or before:
        reply["cards"] = {"now": cards} | {name: each for name, each in outcome.items() if each}
    return reply | {"events": events}


def _start(
    tx: Transaction,
    workspace: Workspace,
    watcher: Agent,
    kind: WatchKind,
    label: str,
    minutes: int,
    since: int | None = None,
    **watched: Any,
) -> Json:
    watches = workspace.watches
    require_inbox(tx.state, watcher)
    if watcher.id not in watches.by_agent and len(watches.by_agent) >= MOST_WATCHES:
        raise Conflict(f"This workspace already has {MOST_WATCHES} watches, the most it keeps.")
    replaced = _end_previous(tx, workspace, watcher)
    if since is None:
        since = watches.told.get(watcher.id, workspace.revision)
    nothing: Json = {"cards": [], "changes": [], "lanes": [], "events": [], "agents": []}
    nothing |= {"column": None, "fresh": False, "ignore_background": False}
    tx.emit(
        workspace.id, WatchStarted(watcher.id, kind, label, since, minutes, **nothing | watched)
    )
    watch = watches.by_agent[watcher.id]
    if news(workspace, watch):
        trigger(tx, workspace, watch)
    reply = {"watching": label, "limitAt": iso(watch.limit_at)}
    return reply | {"replaced": replaced} if replaced else reply


def _end_previous(tx: Transaction, workspace: Workspace, watcher: Agent) -> str | None:
    previous = workspace.watches.by_agent.get(watcher.id)
    if previous:
        finish_watch(tx, workspace, previous, "a new one replaced it")
    return previous.label if previous else None


def _watcher(tx: Transaction, workspace: Workspace) -> Agent:
    if tx.caller.reader is None:
        raise Invalid("Only an agent, with its own token, has a watch. Wait without wake.")
    return workspace.agents[tx.caller.reader]
