"""The installed provider plugins."""

from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import trio

from hive.domain.conversations.configuration import wanted
from hive.domain.conversations.model import Setup
from hive.domain.conversations.requests import ProviderChoice, SetupChoice
from hive.domain.settings.values import Settings
from hive.domain.state import State
from hive.errors import Conflict, HiveError, Invalid
from hive.runtime.accounts import account_for
from hive.runtime.capabilities import Reports
from hive.runtime.provider import Launch, Provider

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_PROBE_SECONDS = 10


class Providers:
    def __init__(self) -> None:
        self._loaded: dict[str, Provider] = {}
        self._versions: dict[tuple[str, str], str | None] = {}
        self.reports = Reports()
        self.signed_in: dict[str, bool] = {}
        """As each provider's latest turn showed."""

    @cached_property
    def _entry_points(self) -> dict[str, "EntryPoint"]:
        # Slow to import, and a board may never need it.
        from importlib.metadata import entry_points

        return {each.name: each for each in entry_points(group="hive.providers")}

    @property
    def ids(self) -> list[str]:
        return sorted(self._entry_points)

    def get(self, name: str) -> Provider:
        if name not in self._loaded:
            if name not in self._entry_points:
                raise Invalid(f'Unknown provider "{name}". Providers: {", ".join(self.ids)}.')
            try:
                self._loaded[name] = self._entry_points[name].load()()
            except Exception as error:
                raise Conflict(f"The provider {name} failed to load: {error!r}.") from error
        return self._loaded[name]

    def chosen(self, state: State, choice: ProviderChoice, present: str | None = None) -> str:
        """The id of the provider that a request means, once its mode is checked."""
        name = (
            choice.provider or present or Settings(state).text("runtime.defaultProvider")
        ).lower()
        self._checked_mode(name, choice.mode)
        return name

    def setup(self, state: State, choice: SetupChoice, present: Setup | None = None) -> Setup:
        """What a request means for a chat, or with no `present` for a new one, once checked."""
        setup = wanted(state, choice, present)
        hint = "" if choice.mode else " See the setting chat.mode."
        setup = replace(setup, mode=self._checked_mode(setup.provider, setup.mode, hint))
        if setup.mcp is not None and not self.get(setup.provider).selects_mcp:
            hint = "" if choice.given("mcp_servers") else " See the setting chat.mcpServers."
            raise Invalid(f"{setup.provider} takes no choice of MCP servers.{hint}")
        if setup.model and setup.model.startswith("-"):
            raise Invalid(f'"{setup.model}" is not a model. See the setting chat.model.')
        return setup

    def runnable(
        self, state: State, name: str, workspace: str | None = None, project: str | None = None
    ) -> Provider:
        """The provider, if it may start as the account of that project, given by ids."""
        provider, account = self.get(name), account_for(state, workspace, project)
        if provider.runs_model and account.uid == 0 and not Settings(state).on("runtime.allowRoot"):
            raise Conflict(
                f"Hive won't let {provider.name} run as root. Choose an account with "
                "`hive settings set runtime.defaultUser NAME` or, in a container, "
                "`hive settings set runtime.allowRoot on`."
            )
        if problem := provider.problem(account.environment(state)):
            raise Conflict(problem)
        return provider

    def choices(self, name: str) -> dict[str, Any]:
        provider = self.get(name)
        return {
            "models": self.reports.models.get(name) or list(map(asdict, provider.models)),
            "modes": [
                {"value": mode, "label": mode, "description": meaning}
                for mode, meaning in provider.modes.items()
            ],
            "selectsMcp": provider.selects_mcp,
        }

    async def describe(self, state: State, name: str) -> dict[str, Any]:
        """Starts the provider's CLI once, to ask its version, and only if it may run."""
        default = name == Settings(state).text("runtime.defaultProvider")
        row: dict[str, Any] = {"id": name, "name": name, "isDefault": default, "installed": False}
        row |= {"version": None, "problem": None, "models": [], "modes": []}
        try:
            provider = self.get(name)
            row |= {"name": provider.name, "tested": provider.tested} | self.choices(name)
            account = account_for(state)
            env, probed = account.environment(state), (name, account.name)
            row["installed"] = provider.problem(env) is None
            self.runnable(state, name)
            if probed not in self._versions:
                with trio.move_on_after(_PROBE_SECONDS):
                    launch = Launch("/", env, account=account)
                    self._versions[probed] = await provider.version(launch)
            return row | {"version": self._versions.get(probed)}
        except HiveError as error:
            return row | {"problem": str(error)}

    def _checked_mode(self, name: str, mode: str | None, hint: str = "") -> str | None:
        provider = self.get(name)
        if mode and (mode := spelled_mode(provider, mode)) not in provider.modes:
            known = ", ".join(provider.modes) or "none"
            raise Invalid(f'{name} has no mode "{mode}". Its modes: {known}.{hint}')
        return mode


def spelled_mode(provider: Provider, mode: str | None) -> str | None:
    """In the provider's own letter case."""
    return next((each for each in provider.modes if mode and each.lower() == mode.lower()), mode)
