"""Carrying out a change to cards: here if this is the home, else as a request to it."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

import trio

from hive.domain.board.operations import Operation, perform
from hive.domain.cluster.requests import PATIENCE_SECONDS, RequestDecided, make_request
from hive.domain.transaction import Transaction
from hive.errors import Conflict, Queued, Refused
from hive.log.events import Record
from hive.server.call import Call

Reply = Callable[[Any, list[Record]], Any]


async def write_cards(call: Call, operation: Operation, reply: Reply) -> Any:
    cluster = call.node.cluster

    def decide(tx: Transaction) -> Any:
        workspace = call.workspace
        if tx.state.hosts(workspace):
            return perform(tx, workspace, operation)
        if not (cluster.joined and workspace.home in tx.state.cluster.nodes()):
            raise Conflict(
                f"The home of {workspace.name} is not in this node's cluster, so this is only a "
                "copy. `hive workspace adopt DIR --force` makes this node its home."
            )
        if not call.may_queue:
            cluster.require_reachable(workspace.home)
        queued = not cluster.reachable(workspace.home)
        return make_request(tx, workspace, operation, queued=queued)

    # Only a request's result is text, also when it is repeated after the home has moved.
    def answer(result: Any, records: list[Record]) -> tuple[str | None, Any]:
        return (result, None) if isinstance(result, str) else (None, reply(result, records))

    if not call.state.hosts(call.workspace):
        await cluster.seek(call.workspace.home)
    request, answered = await call.write(decide, answer)
    return await _outcome(call, request, reply) if request else answered


async def _outcome(call: Call, request: str, reply: Reply) -> Any:
    engine = call.node.engine
    if call.node.cluster.reachable(call.workspace.home):
        with trio.move_on_after(PATIENCE_SECONDS):
            await engine.until([request], lambda: request not in call.workspace.requests or None)
    workspace = call.workspace
    if request in workspace.requests:
        home = call.state.cluster.name_of(workspace.home)
        message = f"Queued as {request} until {home}, the home of {workspace.name}, is back."
        raise Queued(message, request=request, home=home)
    # After a forced adoption, an outcome that no longer counts may be in the log as well.
    live = call.state.ancestry(call.state.heads[workspace.id].stream)
    [last] = (
        each for each in engine.log.read(tag=request) if each.version <= live.get(each.stream, 0)
    )
    decided = last.event
    assert isinstance(decided, RequestDecided)
    if decided.error is not None:
        raise Refused(decided.status, decided.error)
    earlier = engine.log.read(until=last.position, newest_first=True)
    records = list(takewhile(lambda each: each.command == last.command, earlier))
    return reply(decided.result, records[::-1])
