from abc import abstractmethod
from typing import ClassVar

from hive.runtime import carried_files
from hive.runtime.accounts import Account
from hive.runtime.provider import Carrier, Launch


class FileCarrier(Carrier):
    """For a provider that resumes from a copy of its files."""

    pattern: ClassVar[str]
    """A glob for one conversation's files in `root`, with `{id}`."""

    @abstractmethod
    def root(self, launch: Launch) -> str: ...

    def owner(self, launch: Launch) -> Account:
        return launch.account

    async def pack(self, launch: Launch) -> dict[str, str]:
        return await self.owner(launch).do(carried_files.read, *self._place(launch))

    async def unpack(self, launch: Launch, packed: dict[str, str]) -> None:
        place = self._place(launch)
        await self.owner(launch).do(carried_files.replace, *place, launch.resume, packed)

    async def discard(self, launch: Launch) -> None:
        await self.owner(launch).do(carried_files.remove, *self._place(launch))

    def _place(self, launch: Launch) -> tuple[str, str]:
        return self.root(launch), self.pattern.format(id=launch.resume)
