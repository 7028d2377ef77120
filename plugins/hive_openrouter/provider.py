import os
from collections.abc import Mapping
from typing import ClassVar

import trio

from hive.plugin import (
    Account,
    Capabilities,
    Emit,
    FileCarrier,
    Input,
    Launch,
    McpStatus,
    Named,
    Provider,
    own_account,
)

DEFAULT_MODEL, DEFAULT_MODE = "openrouter/auto", "default"


class _HistoryFile(FileCarrier):
    pattern = "openrouter-{id}.jsonl"

    def root(self, launch: Launch) -> str:
        return str(launch.store)

    def owner(self, launch: Launch) -> Account:
        return own_account()


class OpenRouter(Provider):
    name = "OpenRouter"
    modes: ClassVar[Mapping[str, str]] = {
        "default": "Read and edit files, and ask before running a command",
        "plan": "Read only",
        "acceptEdits": "Read and edit files, and run no command",
        "auto": "Read, edit and run commands without asking",
    }
    models = (Named(DEFAULT_MODEL, "OpenRouter picks a model for each prompt"),)
    carrier = _HistoryFile()

    async def run(self, launch: Launch, inputs: trio.abc.ReceiveChannel[Input], emit: Emit) -> None:
        # Listing the providers should not cost the import of httpx.
        from hive_openrouter import api, history, loop, servers

        assert launch.store is not None
        past = await trio.to_thread.run_sync(history.History, launch.store, launch.resume)
        url = os.environ.get("OPENROUTER_BASE_URL", "").strip() or api.OPENROUTER
        model, mode = launch.model or DEFAULT_MODEL, launch.mode or DEFAULT_MODE
        client = await trio.to_thread.run_sync(api.client_for, url)
        async with client, servers.server_tools(launch) as served:
            connected = [McpStatus(each.name, "connected") for each in launch.mcp_servers]
            await emit(Capabilities(model=model, mcp_servers=connected))
            await loop.Loop(client, past, served, model, mode).run(launch, inputs, emit)
