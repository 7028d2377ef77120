from hive.domain.settings.values import Settings
from hive.errors import HiveError
from hive.runtime.feed import ReaderDropped
from hive.server.auth import authenticate
from hive.server.call import Call
from hive.server.http import ClientGone, Send, Stream
from hive.server.table import READERS, route


@route("GET", "/v1/events", READERS - {"assistant"})
async def event_stream(call: Call) -> Stream:
    """Server-sent events for every workspace. They hold nothing private."""

    def allowed() -> bool:
        try:
            authenticate(call.node, call.authorization)
        except HiveError:
            return False
        return call.caller.role == "user" or Settings(call.state).on("agentApi.enabled")

    async def write(send: Send) -> None:
        try:
            await call.node.feed.serve(call.caller, send, allowed)
        except ReaderDropped:
            raise ClientGone from None

    return Stream(b"text/event-stream", write)
