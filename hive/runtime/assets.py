"""The files of subagents, skills and commands follow the log, in each account that needs them."""

import os

from hive.domain.assets.changes import assets_of
from hive.domain.assets.model import Asset
from hive.domain.state import State
from hive.errors import Conflict
from hive.runtime import home_files
from hive.runtime.accounts import Account
from hive.runtime.provider import Provider


def asset_path(provider: Provider, account: Account, asset: Asset) -> str:
    if asset.kind not in provider.assets:
        kinds = ", ".join(provider.assets) or "none"
        raise Conflict(f"{provider.name} takes no {asset.kind} from Hive. Its kinds: {kinds}.")
    return os.path.join(account.home, provider.assets[asset.kind].format(name=asset.name))


async def require_free(provider: Provider, account: Account, asset: Asset) -> None:
    path = asset_path(provider, account, asset)
    if await account.do(home_files.is_users_own, path, asset.digests):
        raise Conflict(f"{path} was written or edited outside Hive. Move it, or use another name.")


async def write_assets(state: State, name: str, provider: Provider, account: Account) -> None:
    files = [
        (asset_path(provider, account, each), each.text, list(each.digests))
        for each in assets_of(state, name)
        if each.kind in provider.assets
    ]
    if files:
        await account.do(home_files.write_assets, files)
