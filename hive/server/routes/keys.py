from hive.domain.requests import Request
from hive.runtime.keys import Key
from hive.server.call import Call, Json
from hive.server.table import USER_ONLY, route

KEY = "/v1/keys/{provider}"


class NewKey(Request):
    key: str


@route("GET", KEY, USER_ONLY)
async def read_key(call: Call) -> Json:
    """Where a provider's API key comes from, and its redacted form."""
    return _key(call).view()


@route("POST", KEY, USER_ONLY)
async def save_key(call: Call, new: NewKey) -> Json:
    """Save the key in a private file. It applies from the next turn."""
    _key(call).save(new.key)
    return await read_key(call)


@route("DELETE", KEY, USER_ONLY)
async def clear_key(call: Call) -> Json:
    """Delete the saved key."""
    _key(call).clear()
    return await read_key(call)


def _key(call: Call) -> Key:
    return Key.of(call.node.home, call.params["provider"])
