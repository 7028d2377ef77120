from typing import Any, Literal

import orjson

from hive.domain.assistant.settings import change_as_assistant
from hive.domain.requests import Request
from hive.domain.settings.catalog import CATALOG, find_setting
from hive.domain.settings.model import Scope, Setting, Value
from hive.domain.settings.values import Settings, change_setting
from hive.domain.transaction import Transaction
from hive.errors import Invalid
from hive.server.call import HERE, Call, Json
from hive.server.table import DIRECTORS, READERS, route

_NAME_A_PROVIDER = ("runtime.defaultProvider", "chat.provider")


class InProject(Request):
    project: str | None = None


class SettingsQuery(InProject):
    query: str = ""
    scope: Scope | Literal["provider"] | None = None


class NewValue(InProject):
    value: Value | dict[str, Any] | None

    @property
    def stored(self) -> Value | None:
        """A table is kept as its JSON."""
        if not isinstance(self.value, dict):
            return self.value
        try:
            return orjson.dumps(self.value).decode()
        except orjson.JSONEncodeError as error:
            raise Invalid(f"value: {error}") from None


@route("GET", "/v1/settings", READERS)
async def list_settings(call: Call, request: SettingsQuery) -> list[Json]:
    """Every setting. A project's own are listed when `project` is given."""
    scopes = {"app"}
    if request.project or request.scope == "project":
        scopes.add("project")
        call.project(request.project or HERE)
    if len(call.workspaces()) == 1:
        scopes.add("workspace")
    words = request.query.casefold().split()
    return [
        _settings(call, each, request.project).row(each)
        for each in CATALOG.values()
        if each.scope in scopes
        and request.scope in (None, each.scope)
        and all(word in f"{each.id} {each.path} {each.desc}".casefold() for word in words)
    ]


@route("GET", "/v1/settings/{id}", READERS)
async def read_setting(call: Call, request: InProject) -> Json:
    """One setting in full."""
    setting = find_setting(call.params["id"])
    return _settings(call, setting, request.project).detail(setting)


@route("PATCH", "/v1/settings/{id}", DIRECTORS)
async def update_setting(call: Call, request: NewValue) -> Json:
    """Change a setting. Null restores its default."""
    setting = find_setting(call.params["id"])
    if setting.id in _NAME_A_PROVIDER and (name := setting.parse(request.stored)):
        call.node.providers.get(str(name).lower())

    def change(tx: Transaction) -> Json:
        values = _settings(call, setting, request.project)
        if call.caller.role == "assistant":
            return change_as_assistant(tx, call.workspace, values, setting, request.stored)
        return change_setting(tx, values, setting, request.stored)

    changed: Json = await call.write(change)
    return changed


def _settings(call: Call, setting: Setting, project: str | None) -> Settings:
    if setting.scope == "app":
        return Settings(call.state)
    chosen = call.project(project or HERE).id if setting.scope == "project" else None
    return Settings(call.state, call.workspace, chosen)
