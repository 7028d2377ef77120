import trio

from hive import __version__
from hive.server.call import Call, Json
from hive.server.routes.node import API_VERSION
from hive.server.table import READERS, route


@route("GET", "/v1/docs/agent-api", READERS)
async def read_reference(call: Call) -> Json:
    """The reference of this API in Markdown, with the type of every field."""
    from hive.server.reference.markdown import reference  # Its shapes would slow every start.

    content = await trio.to_thread.run_sync(reference)
    return {"version": __version__, "api": API_VERSION, "content": content}
