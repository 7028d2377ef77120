"""Writes the subagents, skills and commands that were created on other nodes."""

import logging

from hive.engine.engine import Engine
from hive.errors import HiveError
from hive.runtime.accounts import account_for
from hive.runtime.assets import write_assets
from hive.runtime.providers import Providers

logger = logging.getLogger(__name__)


async def keep_assets(engine: Engine, providers: Providers) -> None:
    """For the default user. Any other account gets them when it starts the provider."""
    written = 0

    def changed() -> int | None:
        count = sum(engine.state.assets.changes.values())
        return count if count != written and engine.state.cluster.nodes() else None

    while True:
        written = await engine.until(["asset"], changed)
        for name in sorted({each.provider for each in engine.state.assets.by_key.values()}):
            try:
                provider, account = providers.get(name), account_for(engine.state)
                if not provider.problem(account.environment(engine.state)):
                    await write_assets(engine.state, name, provider, account)
            except HiveError as error:
                logger.warning("What was created for %s is not written here: %s", name, error)
