"""A chat's configuration, and what its provider can do."""

from hive.domain.conversations import configuration
from hive.domain.conversations.model import Conversation
from hive.domain.conversations.requests import SetupChoice
from hive.domain.transaction import Transaction
from hive.runtime.accounts import own_account, user_name
from hive.server.call import Call, Json
from hive.server.routes.chats import CHAT, named_chat
from hive.server.table import USER_ONLY, route


class ConfigChange(SetupChoice):
    save_as_default: bool = False


@route("GET", f"{CHAT}/config", USER_ONLY)
async def read_config(call: Call) -> Json:
    """A chat's configuration and choices. `capabilities` is null until its provider has started."""
    return await _view(call, named_chat(call))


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
    return await _view(call, named_chat(call)) | {"changed": changed}


async def _view(call: Call, chat: Conversation) -> Json:
    providers, state = call.node.providers, call.state
    return {
        "id": chat.id,
        "provider": chat.provider,
        "model": chat.model,
        "mode": chat.mode,
        "mcpServers": chat.setup.mcp,
        "pending": chat.in_force != chat.setup,
        "user": user_name(state, chat.workspace, chat.project) or own_account().name,
        **providers.choices(chat.provider),
        "capabilities": providers.reports.of(chat.id),
    }
