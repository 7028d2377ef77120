from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from hive.domain.agents.model import Agent
from hive.domain.requests import AnyCase, Request
from hive.domain.settings.values import Settings
from hive.domain.workspace import Workspace
from hive.errors import Forbidden, HiveError, Invalid, NotFound
from hive.runtime.console import KINDS, row_of
from hive.server.call import HERE, Call, Json
from hive.server.forwarding import home_workspace
from hive.server.http import Send, Stream
from hive.server.streams import json_lines, lines
from hive.server.table import READERS, USER_ONLY, route

Count = Annotated[int, Field(ge=0, lt=10**15)]
_MOST_ROWS = 100


class SourcePage(Request):
    offset: Count = 0
    limit: Annotated[Count, Field(ge=1)] = 50


class ConsoleSource(Request):
    agent: str | None = None
    project: str | None = None
    source: Annotated[Literal["assistant", "hive"], AnyCase] | None = None
    kinds: str = ""

    def wanted_kinds(self) -> set[str]:
        kinds = {each.strip().lower() for each in self.kinds.split(",")} - {""}
        if kinds.difference(KINDS):
            raise Invalid(f"kinds takes {', '.join(KINDS)}.")
        return kinds or set(KINDS)


class ConsoleRead(ConsoleSource):
    since: Count | None = None
    limit: Annotated[Count, Field(ge=1)] = 30
    seq: Annotated[str, Field(pattern=r"^[0-9]{1,15}(, ?[0-9]{1,15}){0,2}$")] | None = None


@dataclass(frozen=True, slots=True)
class _Source:
    workspace: Workspace
    agent: Agent | None = None

    @property
    def id(self) -> str:
        return self.agent.id if self.agent else self.workspace.id

    def view(self, call: Call) -> Json:
        capture, agent = call.node.console.captures.get(self.id), self.agent
        view: Json = {"label": "Hive", "kind": "hive", "select": {"source": "hive"}}
        if agent and agent.project:
            project = self.workspace.project_name(agent.project)
            select = {"agent": agent.id, "project": project}
            view = {"label": f"{project}: {agent.name}"[:80], "kind": "session", "select": select}
        elif agent:
            view = {"label": "Assistant", "kind": "assistant", "select": {"source": "assistant"}}
        if agent:
            view["provider"] = agent.provider
        return view | {"capturing": bool(capture), "events": len(capture.events) if capture else 0}


@route("GET", "/v1/console/sources", READERS)
async def list_sources(call: Call, page: SourcePage) -> Json:
    """The console's sources that the caller can read."""
    _require_on(call)
    workspace = home_workspace(call)
    if own := _own(call):
        sources = [own]
    else:
        sources = [_Source(workspace, each) for each in (None, *workspace.agents.values())]
    shown = sources[page.offset :][: min(page.limit, _MOST_ROWS)]
    views = [each.view(call) for each in shown]
    return {"total": len(sources), "offset": page.offset, "sources": views}


@route("GET", "/v1/console/events", READERS)
async def read_console(call: Call, read: ConsoleRead) -> Json:
    """What an open `hive console` has captured of a source, redacted."""
    _require_on(call)
    source, kinds, limit = _source(call, read), read.wanted_kinds(), min(read.limit, _MOST_ROWS)
    capture = call.node.console.captures.get(source.id)
    kept = list(capture.events) if capture else []
    reply: Json = {"source": source.view(call), "newest": kept[-1]["seq"] if kept else read.since}
    if read.seq:
        wanted = {int(each) for each in read.seq.split(",")}
        found = [each for each in kept if each["seq"] in wanted]
        return reply | {"events": found, "missing": sorted(wanted - {e["seq"] for e in found})}
    rows = [row_of(e) for e in kept if e["kind"] in kinds and e["seq"] > (read.since or 0)]
    if len(rows) <= limit:
        return reply | {"events": rows}
    if read.since is None:
        return reply | {"events": rows[-limit:], "older": len(rows) - limit}
    newest = rows[limit - 1]["seq"]
    return reply | {"events": rows[:limit], "newest": newest, "newer": len(rows) - limit}


@route("GET", "/v1/console/live", USER_ONLY)
async def open_console(call: Call, named: ConsoleSource) -> Stream:
    """Capture a source while this request lasts. The source comes first, then each event."""
    source, kinds = _source(call, named), named.wanted_kinds()

    async def write(send: Send) -> None:
        with call.node.console.open(source.id) as capture:
            await send(lines([{"source": source.view(call)}]))
            seen = 0
            while True:
                grown, fresh = capture.grown, [e for e in capture.events if e["seq"] > seen]
                if fresh:
                    seen = fresh[-1]["seq"]
                    await send(lines(each for each in fresh if each["kind"] in kinds))
                await grown.wait()

    return json_lines(write)


def _require_on(call: Call) -> None:
    if not Settings(call.state).on("agentApi.devConsole"):
        raise Forbidden(
            "Reading the developer console is off. The user can turn it on with "
            "`hive settings set agentApi.devConsole on`."
        )


def _own(call: Call) -> _Source | None:
    """The only source that a project's agent may read."""
    if call.caller.role != "agent":
        return None
    return _Source(call.workspace, call.workspace.agents[call.caller.key])


def _source(call: Call, named: ConsoleSource) -> _Source:
    if named.source and named.agent:
        raise Invalid("Name an agent or a source, not both.")
    if (own := _own(call)) is None:
        return _named(call, named)
    try:
        if not (named.agent or named.source) or _named(call, named).id == own.id:
            return own
    except HiveError:
        pass
    raise NotFound("There is no such source that you may read.")


def _named(call: Call, named: ConsoleSource) -> _Source:
    if named.agent:
        call.params["project"] = named.project or HERE
        agent = call.agent(named.agent)
        return _Source(home_workspace(call), agent)
    workspace = home_workspace(call)
    if named.source is None:
        raise Invalid("Name an agent, or a source: hive or assistant.")
    if named.source == "hive":
        return _Source(workspace)
    if assistant := next((each for each in workspace.agents.values() if not each.project), None):
        return _Source(workspace, assistant)
    raise NotFound("This workspace has no Assistant yet. `hive assistant` starts it.")
