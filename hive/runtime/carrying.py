"""Moves a provider's own conversation between nodes, live and never through the log."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import orjson
import trio
from pydantic import BaseModel, Field

from hive.cluster.cluster import Cluster
from hive.domain.conversations import carrying
from hive.domain.subjects import LOCAL
from hive.engine.engine import Engine
from hive.errors import Conflict, HiveError, NotFound
from hive.home import Home, write_whole
from hive.runtime.accounts import Account, account_of, find_account
from hive.runtime.provider import Carrier, Launch
from hive.runtime.providers import Providers

_SECONDS = 30
_TRAVELLED = "travelled.json"

logger = logging.getLogger(__name__)


class _Parcel(BaseModel):
    resume: Annotated[str, Field(pattern=r"^\w[\w-]{7,127}$")]
    seen: list[str]
    packed: Annotated[dict[str, str], Field(min_length=1)]


class Carrying:
    def __init__(self, engine: Engine, home: Home, providers: Providers, cluster: Cluster) -> None:
        self._engine, self._home = engine, home
        self._providers, self._cluster = providers, cluster

    async def bring(self, chat: str, launch: Launch) -> Launch:
        """The launch, resuming a better copy if a node has one. Else the transcript makes up."""
        conversation = self._engine.state.conversations[chat]
        provider = conversation.in_force.provider
        if (carrier := self._providers.get(provider).carrier) is None:
            return launch
        for source in filter(self._cluster.reachable, carrying.sources(conversation)):
            try:
                if resume := await self._take(source, chat, provider, carrier, launch):
                    return replace(launch, resume=resume)
            except (HiveError, ValueError, trio.TooSlowError) as error:
                logger.info("%s is not carried from %s: %r", chat, source, error)
        return launch

    async def pack(self, chat: str, provider: str) -> dict[str, Any]:
        state = self._engine.state
        conversation, carrier = state.conversations[chat], self._providers.get(provider).carrier
        if carrier is None or provider not in conversation.resume:
            raise NotFound(f"This node has no conversation of {provider} to carry for {chat}.")
        resume, seen = conversation.resume[provider].id, carrying.seen_by(conversation, provider)
        if conversation.busy:
            raise Conflict("A turn is running, so the provider's conversation is not whole.")
        launch = self._launch(chat, account_of(state, conversation), resume)
        self._note(chat, provider, launch)
        return {"resume": resume, "seen": seen, "packed": await carrier.pack(launch)}

    async def forget(self, chat: str) -> None:
        """Remove the provider's conversations that came to this node or left it."""
        for provider, user, resume in self._travelled(chat):
            try:
                if carrier := self._providers.get(provider).carrier:
                    await carrier.discard(self._launch(chat, find_account(user), resume))
            except HiveError as error:
                logger.error("%s keeps its conversation %s: %s", provider, resume, error)

    async def _take(
        self, source: str, chat: str, provider: str, carrier: Carrier, launch: Launch
    ) -> str | None:
        with trio.fail_after(_SECONDS):
            route = f"/v1/chats/{chat}/carried/{provider}"
            answer = await self._cluster.calls.request(source, "GET", route)
        parcel = _Parcel.model_validate(answer.json())
        conversation = self._engine.state.conversations[chat]
        if (carried := carrying.taking_over(conversation, parcel.resume, parcel.seen)) is None:
            return None
        launch = replace(launch, resume=parcel.resume)
        self._note(chat, provider, launch)
        await carrier.unpack(launch, parcel.packed)
        await self._engine.insist(lambda tx: tx.emit(LOCAL, carried))
        return parcel.resume

    def _launch(self, chat: str, account: Account, resume: str) -> Launch:
        cwd = account.home if os.path.isdir(account.home) else "/"
        env = account.environment(self._engine.state) | {"PWD": cwd}
        return Launch(cwd, env, resume=resume, account=account, store=self._store(chat))

    def _note(self, chat: str, provider: str, launch: Launch) -> None:
        """Written before any copy is, so that a crash leaves none that deletion would miss."""
        user = "" if launch.account.is_own else launch.account.name
        if (entry := [provider, user, launch.resume]) not in (known := self._travelled(chat)):
            self._store(chat).mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(self._store(chat) / _TRAVELLED, orjson.dumps([*known, entry]))

    def _travelled(self, chat: str) -> list[list[str]]:
        file = self._store(chat) / _TRAVELLED
        return orjson.loads(file.read_bytes()) if file.exists() else []

    def _store(self, chat: str) -> Path:
        return self._home.path / "conversations" / chat
