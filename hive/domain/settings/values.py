"""Reading and changing settings."""

import re
from dataclasses import dataclass
from typing import Any

from hive.domain.settings.catalog import CATALOG
from hive.domain.settings.model import Setting, Value, shown
from hive.domain.state import Local, State
from hive.domain.subjects import LOCAL, LocalEvent, WorkspaceEvent
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.log.events import Record, event


def _store(values: dict[str, Value], setting: str, value: Value | None) -> None:
    if value is None:
        values.pop(setting, None)
    else:
        values[setting] = value


@event("setting.changed", text=("value",))
class SettingChanged(LocalEvent):
    """A null value restores the default."""

    setting: str
    value: Value | None

    def apply(self, local: Local, record: Record) -> None:
        _store(local.settings, self.setting, self.value)


@event("workspace.setting_changed", text=("value",))
class WorkspaceSettingChanged(WorkspaceEvent):
    setting: str
    value: Value | None
    project: str | None

    def apply(self, workspace: Workspace, record: Record) -> None:
        owner = workspace.projects[self.project] if self.project else workspace
        _store(owner.settings, self.setting, self.value)


@dataclass(frozen=True, slots=True)
class Settings:
    """The values in force for a node, or for a workspace or project on it."""

    state: State
    workspace: Workspace | None = None
    project: str | None = None

    def own(self, setting: Setting) -> Value | None:
        if setting.scope == "app":
            return self.state.local.settings.get(setting.id)
        assert self.workspace is not None
        if setting.scope == "workspace":
            return self.workspace.settings.get(setting.id)
        assert self.project is not None
        return self.workspace.projects[self.project].settings.get(setting.id)

    def value(self, name: str) -> Value:
        setting = CATALOG[name]
        if (own := self.own(setting)) is not None:
            return own
        return self.value(setting.inherits) if setting.inherits else setting.default

    def on(self, name: str) -> bool:
        return bool(self.value(name))

    def number(self, name: str) -> int:
        return int(self.value(name))

    def text(self, name: str) -> str:
        return str(self.value(name))

    def shown(self, setting: Setting) -> str:
        if setting.inherits and self.own(setting) is None:
            return "inherit"
        return shown(self.value(setting.id))

    def row(self, setting: Setting) -> dict[str, Any]:
        value = self.shown(setting)
        default = "inherit" if setting.inherits else shown(setting.default)
        row: dict[str, Any] = {"id": setting.id, "title": setting.title, "value": value}
        if value != default:
            row["default"] = default
        row["desc"] = re.split(r"(?<=\.) (?=[A-Z])", setting.desc)[0]
        return row | {"readOnly": True} if setting.sensitive else row

    def detail(self, setting: Setting) -> dict[str, Any]:
        detail = self.row(setting) | {
            "path": setting.path,
            "scope": setting.scope,
            "desc": setting.desc,
            "default": "inherit" if setting.inherits else shown(setting.default),
            "takes": setting.takes,
        }
        if setting.sensitive:
            detail["readOnly"] = "It decides what runs or who gets in, so only the user changes it."
        return detail | {"restart": setting.restart} if setting.restart else detail


def agents_have_tools(state: State) -> bool:
    return Settings(state).on("agentApi.enabled") and Settings(state).on("agentApi.provideHiveMcp")


def change_setting(
    tx: Transaction, settings: Settings, setting: Setting, given: Value | None
) -> dict[str, Any]:
    value, old = setting.parse(given), settings.shown(setting)
    if value != settings.own(setting):
        if settings.workspace is None or setting.scope == "app":
            tx.emit(LOCAL, SettingChanged(setting.id, value))
        else:
            project = settings.project if setting.scope == "project" else None
            tx.emit(settings.workspace.id, WorkspaceSettingChanged(setting.id, value, project))
    new = settings.shown(setting)
    reply = {
        "id": setting.id,
        "title": setting.title,
        "path": setting.path,
        "changed": old != new,
        "old": old,
        "new": new,
    }
    if settings.workspace and setting.scope == "project":
        reply["project"] = settings.workspace.project_name(settings.project)
    return reply | {"restart": setting.restart} if setting.restart else reply
