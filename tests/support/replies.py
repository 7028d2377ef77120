"""Checking a reply against the shape that the OpenAPI document gives it."""

from functools import cache

from pydantic import TypeAdapter

from hive.server.reference.replies import REPLIES, key_of
from hive.server.table import find_route


@cache
def _adapter(key):
    return TypeAdapter(REPLIES[key])


def check_reply(method, target, response):
    path = target.partition("?")[0]
    if response.status == 200 and path != "/v1/health":
        route, _ = find_route(method, path)
        if (key := key_of(route)) in REPLIES:
            _adapter(key).validate_json(response.body)
