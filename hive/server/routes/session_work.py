"""A project's sessions: what they do and use, and driving them from a script."""

from typing import Any

from hive.domain.agents import handing_over, history, usage
from hive.domain.agents.activity import activity
from hive.domain.agents.handing_over import HandOver
from hive.domain.agents.history import NewSession, Typed
from hive.domain.agents.model import Agent
from hive.domain.agents.sessions import end_session
from hive.domain.agents.views import agent_view, live_state
from hive.domain.conversations.model import Conversation
from hive.domain.conversations.transcript import turns_newest_first
from hive.domain.requests import Request
from hive.domain.settings.values import Settings
from hive.domain.transaction import Transaction
from hive.server.call import Call, Json
from hive.server.routes.agents import AGENT, Ids, find_by_ids
from hive.server.table import READERS, WRITERS, route

PROJECT = "/v1/projects/{project}"


class Detail(Request):
    detail: bool = False


class Days(Request):
    days: bool = True


class WhichAgent(Request):
    agent: str | None = None


class WhichSession(Days, WhichAgent):
    session_id: str | None = None


@route("GET", f"{AGENT}/activity", READERS)
async def read_activity(call: Call, query: Detail) -> Json:
    """What one agent is doing: its task, its latest reply and its last tool calls."""
    agent, log = _own_agent(call), call.node.engine.log
    workspace = call.workspace
    chat = None if agent.last_external else call.state.conversations.get(agent.conversation or "")
    turns = turns_newest_first(chat.order, log.read(tag=chat.id, newest_first=True)) if chat else ()
    view = agent_view(workspace, agent, call.node.progress.of_agent)
    warn_at = Settings(call.state, workspace, agent.project).number("project.transcriptWarnMB")
    return {
        "agent": view.pop("name"),
        **view,
        "sessionName": history.record_of(workspace, view["sessionId"]).name,
        "transcriptMB": chat and round(log.size_of(chat.id) / 2**20, 2),
        "transcriptWarnMB": warn_at or None,
        **activity(workspace, agent, turns, call.now, detail=query.detail),
    }


@route("POST", f"{PROJECT}/handover", WRITERS)
async def hand_over(call: Call, request: HandOver) -> Json:
    """Hand one agent's work to another, or to itself in a new conversation."""
    if call.caller.role not in ("user", "assistant"):
        history.require_input_allowed(call.state)

    def begin(tx: Transaction) -> str:
        giver, taker = _own_agent(call, request.giver), call.agent(request.to)
        if not taker.external:
            _require_runnable(call, taker)
        return handing_over.hand_over(tx, call.workspace, giver, taker, write=request.handover)

    return {"ok": True, "note": await call.write(begin)}


@route("GET", f"{PROJECT}/sessions", READERS)
async def list_sessions(call: Call, query: Days) -> list[Json]:
    """The project's sessions, newest first, each with its usage."""
    rows = []
    for session in history.sessions_of(call.state, call.own_project().id):
        used = _usage(call, session, query)
        rows.append(
            history.session_row(call.state, call.workspace, session)
            | {"usage": used, "recache": usage.recache_estimate(call.state, used)}
        )
    return rows


@route("GET", f"{PROJECT}/usage", READERS)
async def read_usage(call: Call, query: WhichSession) -> Json:
    """A session's tokens and cost, in all and by day."""
    project = call.agent(query.agent).project if query.agent else call.project().id
    agent = query.agent or (call.caller.agent if call.caller.project == project else None)
    session = history.session_for(call.state, call.workspace, project, query.session_id, agent)
    return _usage(call, session, query)


@route("POST", f"{PROJECT}/sessions", WRITERS)
async def start_session(call: Call, request: NewSession) -> Json:
    """Start a session, or resume one."""

    def begin(tx: Transaction) -> Ids:
        _require_runnable(call, agent := call.agent(request.agent))
        history.open_session(tx, call.workspace, agent, request)
        return [call.workspace.id, agent.id]

    return live_state(*find_by_ids(call, await call.write(begin)))


@route("POST", f"{PROJECT}/stop", WRITERS)
async def stop_sessions(call: Call, request: WhichAgent) -> Json:
    """Stop one agent, or all of the project's. The reply comes once their processes are gone."""
    named = request.agent or call.query.get("agent", [""])[-1]

    def stop(tx: Transaction) -> list[str | None]:
        project = call.project().id
        agents = [call.agent(named)] if named else call.workspace.agents_of(project)
        return [each.conversation for each in agents if end_session(tx, call.workspace, each)]

    for conversation in await call.write(stop):
        await call.node.conversations.ended(conversation)
    return {"ok": True}


@route("POST", f"{PROJECT}/input", WRITERS)
async def send_input(call: Call, request: Typed) -> Json:
    """Send text to a running session as a prompt. It needs agentApi.allowSessionInput."""
    history.require_input_allowed(call.state)

    def send(tx: Transaction) -> None:
        call.own_project()
        agent = _own_agent(call, request.agent)
        history.type_into(tx, call.workspace, agent, request)

    await call.write(send)
    return {"ok": True}


def _usage(call: Call, session: Conversation, query: Days) -> dict[str, Any]:
    records = call.node.engine.log.read(tag=session.id, kinds=usage.KINDS)
    # A session's name can name a card, which another project's agent must not see.
    name = history.record_of(call.workspace, session.id).name
    title = {"title": name if call.caller.sees(session.project) else None}
    return usage.usage_view(call.state, session, records, days=query.days) | title


def _own_agent(call: Call, name: str | None = None) -> Agent:
    agent = call.agent(name)
    call.params["project"] = agent.project
    call.own_project()
    return agent


def _require_runnable(call: Call, agent: Agent) -> None:
    call.node.providers.runnable(call.state, agent.provider, call.workspace.id, agent.project)
