from typing import Any

import trio

from hive.domain.agents.status import status_of
from hive.domain.deliveries import inbox, messages
from hive.domain.deliveries.inbox import DeliveryQuery, InboxRequest
from hive.domain.deliveries.messages import NewMessage, NewPrompt
from hive.domain.settings.values import Settings
from hive.domain.transaction import Transaction
from hive.errors import Invalid
from hive.log.events import Record
from hive.server.call import Call, Json
from hive.server.routes.agents import AGENT
from hive.server.table import DIRECTORS, READERS, WRITERS, route


@route("POST", "/v1/inbox", WRITERS, waits=True)
async def read_inbox(call: Call, request: InboxRequest) -> Any:
    """The calling agent's unread deliveries, now received; with `ack`, acknowledge those."""
    agent = call.caller.reader
    if agent is None:
        raise Invalid(
            "Only an agent has an inbox. See `hive agents exec` and `hive agents deliveries`."
        )
    if (ids := request.ack) is not None:
        return await call.write(lambda tx: inbox.acknowledge(tx, call.workspace, agent, ids))

    def worth_reading() -> bool | None:
        found = call.workspace.agents.get(agent)
        return not (found and found.session) or bool(call.workspace.mail.unread_by(agent)) or None

    def read() -> Any:
        return call.write(
            lambda tx: inbox.read_inbox(tx, call.workspace, agent, request.most_characters),
            lambda read, _: inbox.inbox_view(call.workspace, agent, read),
        )

    # Read before waiting, so that a repeat of a request whose reply was lost gets that reply.
    found = await read()
    if found["items"] or not request.wait_seconds:
        return found
    longest = Settings(call.state).number("wait.cardMaxSeconds")
    with trio.move_on_after(min(request.wait_seconds, longest)):
        await call.node.engine.until(["delivery", "session"], worth_reading)
    return await read()


@route("GET", f"{AGENT}/deliveries", READERS)
async def list_deliveries(call: Call, query: DeliveryQuery) -> Json:
    """An agent's newest deliveries, with the state of each."""
    agent = call.agent()
    call.params["project"] = agent.project
    call.own_project()
    return inbox.deliveries_view(call.workspace, agent.id, query.limit, call.now)


@route("POST", f"{AGENT}/prompt", DIRECTORS)
async def prompt(call: Call, request: NewPrompt) -> Any:
    """Give an idle agent a task."""

    def give(tx: Transaction) -> Json:
        agent = call.agent()
        return messages.prompt_agent(tx, call.workspace, agent, request)

    return await call.write(give)


@route("POST", f"{AGENT}/message", DIRECTORS)
async def message(call: Call, request: NewMessage) -> Any:
    """Leave a message for a running agent, whatever it is doing; or cancel its unread ones."""
    agent = call.agent().id
    if request.cancel:
        count = await call.write(
            lambda tx: messages.cancel_messages(tx, call.workspace, call.agent())
        )
        return {"cancelled": count}

    def reply(made: str, records: list[Record]) -> Json:
        workspace = call.workspace
        delivery = workspace.mail.by_agent[agent][made]
        sent = {"id": made, "typed": delivery.rings > 0, "queued": delivery.state == "queued"}
        sent["status"] = status_of(workspace, workspace.agents[agent])
        return sent | {"round": delivery.round} if delivery.round else sent

    return await call.write(
        lambda tx: messages.message_agent(tx, call.workspace, call.agent(), request), reply
    )
