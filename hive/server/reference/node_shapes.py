"""Replies about the node and a workspace: status, settings, notes, skills and progress."""

from typing import Literal

from pydantic import Field

from hive.server.reference.agent_shapes import LiveSession
from hive.server.reference.shape import OPTIONAL, Named, Ok, Shape


class Health(Ok):
    app: str
    version: str


class App(Shape):
    name: str
    version: str


class Contract(Shape):
    version: int


class Caller(Shape):
    role: Literal["user", "api", "agent", "assistant", "viewer"]
    scope: Literal["workspace", "project"]
    workspace: str = OPTIONAL
    control: str = OPTIONAL
    project: str = OPTIONAL
    agent: str = OPTIONAL
    name: str = OPTIONAL
    read_only: bool = OPTIONAL


class Workspace(Shape):
    name: str
    path: str


class McpForAll(Shape):
    enabled: list[str]


class WorkspaceConfig(Shape):
    mcp: McpForAll


class WorkspaceInFull(Workspace):
    config: WorkspaceConfig


class McpServer(Shape):
    name: str
    description: str | None
    globally_enabled: bool
    error: str | None


class SkillRevision(Shape):
    name: str
    audience: str
    revision: str
    bundled: Literal["same", "changed"] = OPTIONAL
    problem: str = OPTIONAL


class Guidance(Shape):
    revision: str
    skills: list[SkillRevision]


class ProviderInstall(Shape):
    provider: str
    found: bool
    source: str | None
    update_available: bool | None
    logged_in: bool | None
    version: str | None


class Status(Shape):
    app: App
    api: Contract
    caller: Caller
    guidance: Guidance
    providers: list[ProviderInstall]
    workspace: Workspace | None
    workspaces: list[Workspace]
    live_sessions: list[LiveSession]


class Reference(Shape):
    version: str
    api: int
    content: str


class Choice(Shape):
    value: str
    label: str


class Mode(Choice):
    description: str


class Provider(Named):
    installed: bool
    version: str | None
    tested: str | None = OPTIONAL
    problem: str | None
    enabled: bool
    is_default: bool
    default_model: str | None
    models: list[Choice]
    efforts: list[str]
    context_200k: bool = Field(alias="context200k")
    modes: list[Mode]


class SettingHead(Shape):
    id: str
    title: str


class SettingRow(SettingHead):
    value: str
    default: str = OPTIONAL
    desc: str
    read_only: bool | str = OPTIONAL


class Setting(SettingRow):
    path: str
    scope: Literal["app", "provider", "workspace", "project"]
    takes: str
    restart: str = OPTIONAL


class SettingChanged(SettingHead):
    path: str
    project: str = OPTIONAL
    changed: bool
    old: str
    new: str
    restart: str = OPTIONAL


class NoteEntry(Shape):
    path: str
    rel_path: str
    name: str
    is_dir: bool
    children: list["NoteEntry"] = OPTIONAL
    modified: str = OPTIONAL


class Note(Shape):
    path: str
    content: str
    revision: str


class NoteSaved(Ok):
    path: str
    revision: str


class Handover(Shape):
    path: str
    modified: str


class HandoverSaved(Ok):
    path: str


class SkillRow(Shape):
    name: str
    description: str
    level: Literal["hive", "machine", "plugin", "local"]
    provider: str = OPTIONAL
    plugin: str = OPTIONAL
    audience: Literal["agents", "assistant", "all", "none"] = OPTIONAL
    bundled: Literal["same", "changed"] = OPTIONAL
    update_available: bool = OPTIONAL
    problem: str = OPTIONAL


class SkillFile(Shape):
    name: str
    audience: str
    file: str
    content: str
    files: list[str] = OPTIONAL
    files_truncated: bool = OPTIONAL


class Run(Shape):
    """Its times are milliseconds since 1970."""

    id: str
    source: Literal["agent", "assistant", "api"]
    project_path: str | None
    agent_id: str | None
    provider: str | None
    agent_name: str
    title: str
    title_from_command: bool
    total: int | None
    step: int | None
    estimate_ms: int | None
    expected_ms: int | None
    state: Literal["running", "stale", "passed", "failed", "stopped"]
    stale_reason: str | None
    stop_reason: str | None
    waiting: bool
    waiting_since: int | None
    exit_code: int | None
    dismissed: bool
    started_at: int
    updated_at: int
    finished_at: int | None


class Runs(Shape):
    workspace_path: str
    enabled: bool
    runs: list[Run]


class RunStarted(Shape):
    id: str
    ignored: bool = OPTIONAL


class Reported(Ok):
    ignored: bool = OPTIONAL
