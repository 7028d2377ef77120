from collections import Counter
from typing import Any

import trio

from hive.domain.agents.model import Agent
from hive.domain.agents.status import is_working, status_message, status_of
from hive.domain.settings.values import Settings
from hive.domain.watches import starting
from hive.domain.watches.conditions import changes_for, condition_of, since_token
from hive.domain.watches.requests import AgentName, AgentWait, CardWait
from hive.errors import TooMany
from hive.log.filters import card_tag
from hive.server.call import HERE, Call, Json
from hive.server.table import WRITERS, route

MOST_CARD_WAITS = 2
_SHORTEST_AGENT_WAIT = 5

_card_waits: Counter[tuple[str, str]] = Counter()


@route("POST", "/v1/tasks/wait", WRITERS, waits=True)
async def wait_for_cards(call: Call, wait: CardWait) -> Any:
    """Wait for cards to change; with `wake`, start a watch and answer at once."""
    if wait.cancel:
        return await call.write(lambda tx: starting.cancel_watch(tx, call.workspace))
    if wait.wake:
        return await call.write(lambda tx: starting.watch_cards(tx, call.workspace, wait))
    condition = condition_of(call.workspace, call.caller, wait)
    waiter = (call.workspace.id, call.caller.key)
    # The user's own scripts are many callers with one token.
    if call.caller.role != "user" and _card_waits[waiter] >= MOST_CARD_WAITS:
        raise TooMany(f"You have {MOST_CARD_WAITS} card waits open already, the most at once.")

    def changed() -> list[Json] | None:
        return changes_for(call.workspace, call.caller, condition) or None

    _card_waits[waiter] += 1
    try:
        with trio.move_on_after(min(wait.timeout_seconds, _longest(call, "wait.cardMaxSeconds"))):
            await call.node.engine.until(map(card_tag, condition.cards), changed)
    finally:
        _card_waits[waiter] -= 1
    # Looked at again together with `since`, so that a change as time ran out is not passed over.
    changes, since = changed(), since_token(call.workspace)
    return ({"changes": changes} if changes else {}) | {"timedOut": not changes, "since": since}


@route("POST", "/v1/agents/wait", WRITERS, waits=True)
async def wait_for_agents(call: Call, wait: AgentWait) -> Any:
    """Wait until agents stop working; with `wake`, start a watch and answer at once."""
    if wait.cancel:
        return await call.write(lambda tx: starting.cancel_watch(tx, call.workspace))
    if wait.wake:
        return await call.write(
            lambda tx: starting.watch_agents(
                tx, workspace=call.workspace, wait=wait, named=_named(call, wait.agents)
            )
        )

    def working(agent: Agent) -> bool:
        return is_working(call.workspace, agent, wait.ignore_background)

    named = _named(call, wait.agents)
    others = (
        each
        for each in call.workspace.agents.values()
        if each.id != call.caller.agent and not each.is_assistant
    )
    ids = [each.id for each in named or filter(working, others)]

    def agents() -> list[Agent]:
        return [call.workspace.agents[each] for each in ids if each in call.workspace.agents]

    began, seconds = trio.current_time(), max(wait.timeout_seconds, _SHORTEST_AGENT_WAIT)
    with trio.move_on_after(min(seconds, _longest(call, "wait.agentsMaxSeconds"))):
        topics = ("session", "agent", "delivery")
        await call.node.engine.until(topics, lambda: not any(map(working, agents())) or None)
    return {
        "timedOut": any(map(working, agents())),
        "waitedSeconds": round(trio.current_time() - began),
        "agents": [
            {
                "project": call.workspace.project_name(each.project),
                "agent": each.name,
                "status": status_of(call.workspace, each),
                "statusMessage": status_message(call.workspace, each),
                "backgroundTasks": each.background_tasks,
            }
            for each in agents()
        ],
    }


def _named(call: Call, names: list[AgentName] | None) -> list[Agent] | None:
    found = {}
    for name in names or ():
        call.params["project"] = name.project or HERE
        agent = call.agent(name.agent)
        found[agent.id] = agent
    return list(found.values()) or None


def _longest(call: Call, setting: str) -> int:
    return Settings(call.state).number(setting)
