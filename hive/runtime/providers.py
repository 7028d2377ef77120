"""The installed provider plugins."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

import trio

from hive.domain.conversations.requests import ProviderChoice
from hive.domain.settings.values import Settings
from hive.domain.state import State
from hive.errors import Conflict, HiveError, Invalid
from hive.home import anonymous_environment
from hive.runtime.provider import Launch, Provider

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_PROBE_SECONDS = 10


class Providers:
    def __init__(self) -> None:
        self._loaded: dict[str, Provider] = {}
        self._versions: dict[str, str | None] = {}

    @cached_property
    def _entry_points(self) -> dict[str, "EntryPoint"]:
        from importlib.metadata import (
            entry_points,
        )  # Slow to import, and a board may never need it.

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
        modes = self.get(name).modes
        if choice.mode and choice.mode not in modes:
            known = ", ".join(modes) or "none"
            raise Invalid(f'{name} has no mode "{choice.mode}". Its modes: {known}.')
        return name

    def runnable(self, state: State, name: str) -> Provider:
        provider = self.get(name)
        if (
            provider.runs_model
            and os.geteuid() == 0
            and not Settings(state).on("runtime.allowRoot")
        ):
            raise Conflict(
                f"Hive won't let {provider.name} run as root. Run Hive as an ordinary user or, "
                "in a container, `hive settings set runtime.allowRoot on`."
            )
        if problem := provider.problem(os.environ):
            raise Conflict(problem)
        return provider

    async def describe(self, state: State, name: str) -> dict[str, Any]:
        """Starts the provider's CLI once, to ask its version, and only if it may run."""
        default = name == Settings(state).text("runtime.defaultProvider")
        row: dict[str, Any] = {"id": name, "isDefault": default, "version": None, "problem": None}
        try:
            provider = self.get(name)
            row |= {
                "name": provider.name,
                "installed": provider.problem(os.environ) is None,
                "tested": provider.tested,
                "modes": [
                    {"value": mode, "label": mode, "description": meaning}
                    for mode, meaning in provider.modes.items()
                ],
            }
            self.runnable(state, name)
            if name not in self._versions:
                with trio.move_on_after(_PROBE_SECONDS):
                    self._versions[name] = await provider.version(
                        Launch("/", anonymous_environment())
                    )
            return row | {"version": self._versions.get(name)}
        except HiveError as error:
            return {"name": name, "installed": False} | row | {"problem": str(error)}
