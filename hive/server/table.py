"""The route table: each operation once, with its typed request, roles and handler."""

import inspect
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import unquote

from hive.domain.callers import Role
from hive.domain.requests import Request
from hive.errors import NotFound

Roles = frozenset[Role]

USER_ONLY: Roles = frozenset({"user"})
DIRECTORS: Roles = USER_ONLY | {"assistant"}
SCRIPTS: Roles = USER_ONLY | {"api"}
WRITERS: Roles = DIRECTORS | {"api", "agent"}
READERS: Roles = WRITERS | {"viewer"}

Handler = Callable[..., Awaitable[Any]]
H = TypeVar("H", bound=Handler)


@dataclass(frozen=True, slots=True)
class Route:
    method: str
    path: str
    roles: Roles
    handler: Handler
    request: type[Request] | None
    """Read from the query of a GET or DELETE, else from the body."""
    waits: bool
    """It can take long, so it is given up when its client leaves."""
    pattern: re.Pattern[str]


ROUTES: list[Route] = []
_BY_START: dict[tuple[str, str], list[Route]] = {}


def route(method: str, path: str, roles: Roles, *, waits: bool = False) -> Callable[[H], H]:
    """The handler takes the call, then its request if it has one."""

    def add(handler: H) -> H:
        parameters = list(inspect.signature(handler).parameters.values())
        request = parameters[1].annotation if len(parameters) > 1 else None
        pattern = re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path) + "/?")
        ROUTES.append(row := Route(method, path, roles, handler, request, waits, pattern))
        rows = _BY_START.setdefault((method, _start(path)), [])
        rows.append(row)
        rows.sort(key=lambda each: each.path.count("{"))  # /tasks/batch before /tasks/{number}
        return handler

    return add


def find_route(method: str, path: str) -> tuple[Route, dict[str, str]]:
    for row in _BY_START.get((method, _start(path)), ()):
        if found := row.pattern.fullmatch(path):
            return row, {name: unquote(value) for name, value in found.groupdict().items()}
    raise NotFound(f"There is no route {method} {path[:200]}.")


def _start(path: str) -> str:
    return path.removeprefix("/v1/").partition("/")[0]
