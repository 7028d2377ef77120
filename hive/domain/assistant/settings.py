"""The Assistant changing a setting, and the user putting it back."""

from typing import Any

from hive.domain.assistant.activity import record_action
from hive.domain.assistant.control import require_changeable
from hive.domain.assistant.events import SettingKept
from hive.domain.settings.catalog import CATALOG
from hive.domain.settings.model import Setting, Value
from hive.domain.settings.values import Settings, change_setting
from hive.domain.transaction import Transaction
from hive.domain.workspace import Workspace
from hive.errors import Conflict, NotFound

Json = dict[str, Any]


def change_as_assistant(
    tx: Transaction, workspace: Workspace, values: Settings, setting: Setting, given: Value | None
) -> Json:
    require_changeable(setting)
    old = values.own(setting)
    reply = change_setting(tx, values, setting, given)
    action = _list(tx, workspace, "setting", reply)
    if (new := values.own(setting)) != old:
        tx.emit(workspace.id, SettingKept(action, setting.id, values.project, old, new))
    return reply


def revert(tx: Transaction, workspace: Workspace, name: str) -> Json:
    action = workspace.assistance.actions.get(name.strip().lower())
    if action is None:
        raise NotFound(f'Unknown action "{name}". `hive assistant activity` lists them.')
    if (change := action.change) is None:
        raise Conflict(f"{action.id} changed no setting, and only such a change can be reverted.")
    if action.reverted:
        raise Conflict(f"{action.id} has already been reverted.")
    setting, values = CATALOG[change.setting], Settings(tx.state, workspace, change.project)
    if values.own(setting) != change.new:
        raise Conflict(f"{setting.id} has changed since, to {values.shown(setting)}, so it stays.")
    reply = change_setting(tx, values, setting, change.old)
    _list(tx, workspace, "revert-setting", reply, action.id)
    return reply


def _list(
    tx: Transaction, workspace: Workspace, kind: str, reply: Json, revert_of: str | None = None
) -> str:
    named = {"settingId": reply["id"]}
    if "project" in reply:
        named["project"] = reply["project"]
    detail = f"{reply['old']} → {reply['new']}"
    return record_action(tx, workspace, kind, named, detail=detail, revert_of=revert_of)
