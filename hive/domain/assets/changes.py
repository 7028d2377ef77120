import hashlib
import json
import re
from bisect import insort
from typing import Annotated

from pydantic import AfterValidator, Field

from hive.domain.assets.model import Asset, Kind
from hive.domain.conversations.model import Conversation
from hive.domain.requests import AnyCase, NotBlank, Request
from hive.domain.state import State
from hive.domain.transaction import Transaction
from hive.errors import Conflict, NotFound
from hive.log.events import Event, Record, event

ASSETS = "assets"
"""Their subject. It is not local, since they are meant for every node."""


def _file_name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,63}", name):
        raise ValueError("takes up to 64 letters, digits and dashes, and starts with no dash")
    return name


class AssetName(Request):
    kind: Annotated[Kind, AnyCase]
    name: Annotated[str, AfterValidator(_file_name), AnyCase]


class NewAsset(AssetName):
    description: Annotated[str, Field(max_length=1024), NotBlank]
    body: Annotated[str, Field(max_length=100_000), NotBlank]
    replace: bool = False


class AssetEvent(Event):
    provider: str
    asset_kind: Kind
    name: str
    chat: str
    clock: int

    def fold(self, state: State, record: Record) -> None:
        assets, blank = state.assets, Asset(self.provider, self.asset_kind, self.name)
        assets.changes[self.chat] = assets.changes.get(self.chat, 0) + 1
        asset, (description, text) = assets.by_key.setdefault(blank.key, blank), self.content()
        if text is not None:
            insort(asset.digests, hashlib.sha256(text.encode()).hexdigest())
        if (self.clock, record.stream) > (asset.clock, asset.stream):
            asset.clock, asset.stream = self.clock, record.stream
            asset.description, asset.text = description, text

    def content(self) -> tuple[str, str | None]:
        """Its description and its file from now on."""
        return "", None


@event("asset.saved", text=("description", "body"))
class AssetSaved(AssetEvent):
    provider: str
    asset_kind: Kind
    name: str
    chat: str
    clock: int
    description: str
    body: str

    def content(self) -> tuple[str, str | None]:
        # A JSON string is also a YAML one, so no description can add a field.
        description = json.dumps(self.description, ensure_ascii=False)
        text = f'---\nname: "{self.name}"\ndescription: {description}\n---\n\n{self.body}\n'
        return self.description, text


@event("asset.removed")
class AssetRemoved(AssetEvent):
    provider: str
    asset_kind: Kind
    name: str
    chat: str
    clock: int


def assets_of(state: State, provider: str) -> list[Asset]:
    """Removed ones too, whose files may still have to go."""
    return [each for each in state.assets.by_key.values() if each.provider == provider]


def find_asset(state: State, provider: str, named: AssetName) -> Asset:
    """A blank one if there has never been such."""
    blank = Asset(provider, named.kind, named.name)
    return state.assets.by_key.get(blank.key, blank)


def save_asset(tx: Transaction, chat: Conversation, new: NewAsset) -> None:
    asset = find_asset(tx.state, chat.provider, new)
    if asset.text is not None and not new.replace:
        raise Conflict(f'There is already a {new.kind} "{new.name}". Replace it with --replace.')
    description, body = " ".join(new.description.split()), new.body.strip("\r\n")
    names = (chat.provider, new.kind, new.name, chat.id)
    tx.emit(ASSETS, AssetSaved(*names, asset.clock + 1, description, body))


def remove_asset(tx: Transaction, chat: Conversation, named: AssetName) -> None:
    asset = find_asset(tx.state, chat.provider, named)
    if asset.text is None:
        raise NotFound(f'Hive has made no {named.kind} "{named.name}" for {chat.provider}.')
    tx.emit(ASSETS, AssetRemoved(chat.provider, named.kind, named.name, chat.id, asset.clock + 1))
