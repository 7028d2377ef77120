from typing import Annotated, Any

from pydantic import Field

from hive.domain.agents import assignments, roster, sessions
from hive.domain.agents.assignments import StartCard
from hive.domain.agents.views import live_state
from hive.domain.assistant.sessions import require_stoppable
from hive.domain.board.access import visible_card
from hive.domain.conversations.requests import PromptText
from hive.domain.requests import Request
from hive.domain.transaction import Transaction
from hive.errors import Conflict
from hive.log.events import Record
from hive.server.assistant_control import permission_to_stop
from hive.server.call import Call, Json
from hive.server.http import Send, Stream
from hive.server.routes.agents import AGENT, Ids, add_to, find_by_ids, launch, provider_for
from hive.server.routes.tasks import board_view, path_number
from hive.server.streams import json_lines, lines
from hive.server.table import DIRECTORS, USER_ONLY, route


class Start(Request):
    resume: bool | str = False
    prompt: PromptText | None = None


class StopAgent(Request):
    reason: Annotated[str, Field(max_length=1000)] | None = None


class Exit(Request):
    exit_code: Annotated[int, Field(ge=-255, le=255)] | None = None


@route("POST", f"{AGENT}/start", DIRECTORS)
async def start_agent(call: Call, start: Start) -> Json:
    """Start an agent in a new conversation, or resume one."""
    ids = await call.write(lambda tx: launch(call, tx, call.agent(), start.prompt, start.resume))
    return live_state(*find_by_ids(call, ids))


@route("POST", f"{AGENT}/stop", DIRECTORS, waits=True)
async def stop_agent(call: Call, request: StopAgent) -> Json:
    """Stop an agent and its processes. For the Assistant, a busy one needs the user's yes."""
    asks = call.caller.role == "assistant"
    allowed = await permission_to_stop(call, call.agent(), request.reason) if asks else None

    def stop(tx: Transaction) -> tuple[bool, str | None]:
        agent = call.agent()
        if asks:
            require_stoppable(call.workspace, agent, allowed)
        return sessions.end_session(tx, call.workspace, agent), agent.conversation

    was_running, conversation = await call.write(stop)
    await call.node.conversations.ended(conversation)
    return {"ok": True, "wasRunning": was_running}


@route("POST", f"{AGENT}/runs", USER_ONLY)
async def start_external(call: Call) -> Json:
    """Begin a session that the caller runs itself. The reply has its variables in `env`."""

    def begin(tx: Transaction) -> Ids:
        agent = call.agent()
        sessions.start_external_session(tx, call.workspace, agent)
        return [call.workspace.id, agent.id]

    workspace, agent = find_by_ids(call, await call.write(begin))
    if agent.session is None:
        raise Conflict(f"{agent.name} has already been stopped.")
    return live_state(workspace, agent) | {
        "env": call.node.launches.agent_variables(workspace, agent)
    }


@route("GET", f"{AGENT}/runs/{{run}}", USER_ONLY)
async def hold_external(call: Call) -> Stream:
    """Keep such a session alive. Hanging up ends it; the stream ends when it ends."""
    agent = call.agent().id
    workspace = call.workspace.id

    async def hold(send: Send) -> None:
        await call.node.external.hold(workspace, agent, call.params["run"])
        await send(lines([{"ended": True}]))

    return json_lines(hold)


@route("DELETE", f"{AGENT}/runs/{{run}}", USER_ONLY)
async def end_external(call: Call, exit: Exit) -> Json:
    """End such a session."""

    def end(tx: Transaction) -> None:
        agent = call.agent().id
        if found := sessions.running(tx.state, call.workspace.id, agent, call.params["run"]):
            sessions.end_session(tx, *found, exit.exit_code)

    await call.write(end)
    return {"ok": True}


@route("POST", "/v1/tasks/{number}/start", DIRECTORS)
async def start_card(call: Call, start: StartCard) -> Any:
    """Give a card to an agent as its prompt, and move it to Doing."""
    number, providers = path_number(call), call.node.providers
    added = start.wanted and not start.agent
    if added:
        start = await _with_new_agent(call, number, start)

    def begin(tx: Transaction) -> Json:
        workspace = call.workspace
        card, project = assignments.startable_card(workspace, call.caller, number)
        agent = assignments.agent_for(workspace, call.caller, card, project, start)
        provider = agent.provider if agent else provider_for(call, start)
        if not (agent and agent.external):
            providers.runnable(tx.state, provider, workspace.id, project)
        taker = agent or workspace.agents[roster.add_agent(tx, workspace, project, start, provider)]
        turn = assignments.start_card(tx, workspace, card, taker, start.note)
        session = {"sessionId": taker.session and taker.session.conversation, "turn": turn}
        return {"ok": True, "agent": taker.name, "added": added or agent is None} | session

    def reply(started: Json, records: list[Record]) -> Json:
        view = board_view(call)
        card = visible_card(view.workspace, call.caller, number)
        return started | {"card": view.row(card) if start.short else view.card(card)}

    return await call.write(begin, reply)


async def _with_new_agent(call: Call, number: int, start: StartCard) -> StartCard:
    """A worktree takes time to set up, so its agent is added by a command of its own."""
    _, project = assignments.startable_card(call.workspace, call.caller, number)
    provider = call.node.providers.chosen(call.state, start)
    call.node.providers.runnable(call.state, provider, call.workspace.id, project)
    _, agent = await add_to(call.another_step(), project, start)
    return start.model_copy(update={"agent": agent})
