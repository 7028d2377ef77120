"""A chat's provider, model, mode and MCP servers, and what a new chat starts with."""

from dataclasses import replace

from hive.domain.conversations.events import ConversationConfigured
from hive.domain.conversations.model import Conversation, Setup
from hive.domain.conversations.requests import SetupChoice
from hive.domain.settings.catalog import CATALOG
from hive.domain.settings.values import SettingChanged, Settings, change_setting
from hive.domain.state import Local, State
from hive.domain.subjects import LOCAL, LocalEvent
from hive.domain.transaction import Transaction
from hive.errors import Conflict
from hive.log.events import Record, event

NO_SERVERS = "none"


@event("model.remembered")
class ModelRemembered(LocalEvent):
    """An empty model is the provider's own choice; null forgets."""

    provider: str
    model: str | None

    def apply(self, local: Local, record: Record) -> None:
        if self.model is None:
            local.remembered_models.pop(self.provider, None)
        else:
            local.remembered_models[self.provider] = self.model


def default_provider(state: State) -> str:
    settings = Settings(state)
    name = settings.text("chat.provider").strip() or settings.text("runtime.defaultProvider")
    return name.strip().lower()


def defaults(state: State, provider: str) -> Setup:
    """The settings are for the default provider alone: another's modes and models differ."""
    model, mode, servers = (
        Settings(state).text(name).strip() if provider == default_provider(state) else ""
        for name in ("chat.model", "chat.mode", "chat.mcpServers")
    )
    names = [] if servers.lower() == NO_SERVERS else servers.split(",")
    mcp = tuple(filter(None, map(str.strip, names))) if servers else None
    model = state.local.remembered_models.get(provider, model)
    return Setup(provider, model or None, mode or None, mcp)


def wanted(state: State, choice: SetupChoice, present: Setup | None = None) -> Setup:
    """What a request leaves out stays, or for a new chat or provider is the default."""
    provider = (choice.provider or (present.provider if present else "")).lower()
    if present is None or present.provider != provider:
        present = defaults(state, provider or default_provider(state))
    if choice.given("model"):
        present = replace(present, model=choice.model or None)
    if choice.given("mode"):
        present = replace(present, mode=choice.mode or None)
    if choice.given("mcp_servers"):
        names = choice.mcp_servers
        present = replace(present, mcp=None if names is None else tuple(dict.fromkeys(names)))
    return present


def configure(tx: Transaction, chat: Conversation, setup: Setup, *, remember: bool) -> bool:
    """Gives whether anything changed. A running turn ends as it began."""
    if chat.agent:
        raise Conflict("That is an agent's conversation. Change the agent with `hive agents`.")
    if setup == chat.setup:
        return False
    if remember and (setup.provider, setup.model) != (chat.provider, chat.model):
        tx.emit(LOCAL, ModelRemembered(setup.provider, setup.model or ""))
    mcp = None if setup.mcp is None else list(setup.mcp)
    changed = ConversationConfigured(setup.provider, setup.model, setup.mode, mcp, chat.clock + 1)
    tx.emit(chat.id, changed)
    return True


def save_as_default(tx: Transaction, setup: Setup) -> None:
    values = {
        "chat.provider": setup.provider,
        "chat.model": setup.model,
        "chat.mode": setup.mode,
        "chat.mcpServers": None if setup.mcp is None else ",".join(setup.mcp) or NO_SERVERS,
    }
    for name, value in values.items():
        change_setting(tx, Settings(tx.state), CATALOG[name], value)
    _forget_model(tx, setup.provider)


def prefer_default_model(tx: Transaction, record: Record) -> None:
    """A default that is set now beats a model that was remembered earlier."""
    if isinstance(record.event, SettingChanged) and record.event.setting == "chat.model":
        _forget_model(tx, default_provider(tx.state))


def _forget_model(tx: Transaction, provider: str) -> None:
    if provider in tx.state.local.remembered_models:
        tx.emit(LOCAL, ModelRemembered(provider, None))
