"""A chat's configuration, and what its provider can do."""

import trio

from hive.domain.assets import changes
from hive.domain.assets.model import Asset
from hive.domain.conversations import configuration
from hive.domain.conversations.model import Conversation
from hive.domain.conversations.requests import SetupChoice
from hive.domain.conversations.whereabouts import next_turn_node
from hive.domain.transaction import Transaction
from hive.domain.trust import deciding_folder
from hive.errors import Conflict
from hive.runtime import assets, trust
from hive.runtime.accounts import account_of, own_account, user_name
from hive.server.call import Call, Json
from hive.server.routes.chats import CHAT, decide_on, named_chat, require_runnable_here
from hive.server.table import USER_ONLY, route

_START_SECONDS = 60


class ConfigChange(SetupChoice):
    save_as_default: bool = False


@route("GET", f"{CHAT}/config", USER_ONLY)
async def read_config(call: Call) -> Json:
    """A chat's configuration and choices. `capabilities` is null until its provider has started."""
    return _view(call, named_chat(call))


@route("PATCH", f"{CHAT}/config", USER_ONLY)
async def change_config(call: Call, change: ConfigChange) -> Json:
    """Change a chat's configuration. Its provider restarts once no turn is running."""

    def configure(tx: Transaction) -> bool:
        chat = named_chat(call)
        setup = call.node.providers.setup(tx.state, change, chat.setup)
        changed = configuration.configure(tx, chat, setup, remember=change.given("model"))
        if change.save_as_default:
            configuration.save_as_default(tx, setup)
        return changed

    changed = await call.write(configure)
    return _view(call, named_chat(call)) | {"changed": changed}


@route("POST", f"{CHAT}/capabilities", USER_ONLY, waits=True)
async def load_capabilities(call: Call) -> Json:
    """Start a chat's provider with no prompt, and give its configuration once that is up."""
    chat = named_chat(call)
    decide_on(call, next_turn_node(call.state, chat, call.node.cluster.reachable), "capabilities")
    require_runnable_here(call, chat)
    problem: str | None = f"{chat.provider} did not start within {_START_SECONDS} seconds."
    with trio.move_on_after(_START_SECONDS):
        problem = await call.node.conversations.started(chat.id).up()
    if problem:
        raise Conflict(problem)
    return _view(call, named_chat(call))


@route("GET", f"{CHAT}/assets", USER_ONLY)
async def list_assets(call: Call) -> list[Json]:
    """The subagents, skills and commands that Hive has made for a chat's provider."""
    chat = named_chat(call)
    made = changes.assets_of(call.state, chat.provider)
    return [_asset_view(call, chat, each) for each in made if each.text is not None]


@route("POST", f"{CHAT}/assets", USER_ONLY)
async def create_asset(call: Call, new: changes.NewAsset) -> Json:
    """Create a subagent, skill or command in the user's own scope. The chat's provider restarts."""
    chat = named_chat(call)
    provider, account = call.node.providers.get(chat.provider), account_of(call.state, chat)
    await assets.require_free(provider, account, changes.find_asset(call.state, chat.provider, new))
    await call.write(lambda tx: changes.save_asset(tx, named_chat(call), new))
    return await _written(call, new)


@route("DELETE", f"{CHAT}/assets", USER_ONLY)
async def remove_asset(call: Call, named: changes.AssetName) -> Json:
    """Remove one. A file that was edited outside Hive stays."""
    await call.write(lambda tx: changes.remove_asset(tx, named_chat(call), named))
    return await _written(call, named)


async def _written(call: Call, named: changes.AssetName) -> Json:
    chat = named_chat(call)
    provider, account = call.node.providers.get(chat.provider), account_of(call.state, chat)
    await assets.write_assets(call.state, chat.provider, provider, account)
    return _asset_view(call, chat, changes.find_asset(call.state, chat.provider, named))


def _asset_view(call: Call, chat: Conversation, asset: Asset) -> Json:
    provider, account = call.node.providers.get(asset.provider), account_of(call.state, chat)
    path = assets.asset_path(provider, account, asset)
    return {"kind": asset.kind, "name": asset.name, "description": asset.description, "path": path}


def _view(call: Call, chat: Conversation) -> Json:
    providers, state = call.node.providers, call.state
    provider = providers.get(chat.provider)
    return {
        "id": chat.id,
        "provider": chat.provider,
        "model": chat.model,
        "mode": chat.mode,
        "mcpServers": chat.setup.mcp,
        "pending": chat.in_force != chat.setup,
        "user": user_name(state, chat.workspace, chat.project) or own_account().name,
        **providers.choices(chat.provider),
        "capabilities": providers.reports.of(chat),
        "trusted": trust.is_trusted(state, deciding_folder(state, chat)),
        "ignored": trust.ignored(state, provider, chat),
        "notice": trust.notice(state, provider, chat),
    }
